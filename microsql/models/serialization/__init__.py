"""A model as arrays and as a file."""
