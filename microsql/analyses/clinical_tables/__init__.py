"""The tables of a clinical paper, which TRIPOD+AI and REMARK ask for."""
