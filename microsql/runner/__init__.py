"""Carries tasks to threads or Dask, and their rows back to the warehouse."""
