"""A method that was fitted once, to be applied to samples that come later."""
