"""What in a table is a sample, a feature or an annotation."""
