"""Methods for samples from another lab or platform than the training samples."""
