"""What could make a good score misleading: duplicates, confounding and leakage."""
