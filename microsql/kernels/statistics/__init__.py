"""Moments, quantiles and areas under curves."""
