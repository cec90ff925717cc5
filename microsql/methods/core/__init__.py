"""What a step and a pipeline are, and what their names mean."""
