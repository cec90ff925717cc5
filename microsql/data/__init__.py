"""Data sets, what is known of their samples, and the scales and ids of their genes."""
