"""What `train` fits."""
