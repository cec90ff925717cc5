"""What `predict` does around a model's answers."""
