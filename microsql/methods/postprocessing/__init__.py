"""From scores to probabilities, classes, survival probabilities and prediction intervals."""
