"""The checks of a new sample against the training samples: scale, batch and identity."""
