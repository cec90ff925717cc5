"""What is predicted (classes, survival or a number), predictions of it, and their metrics."""
