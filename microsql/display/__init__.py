"""Values and frames as table cells, CSV and notebook HTML."""
