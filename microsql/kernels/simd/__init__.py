"""Explicit vectors, so that the other kernels can read like the mathematics."""
