"""What a model holds, in forms that a person can read."""
