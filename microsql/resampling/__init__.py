"""Splitting samples, and fitting methods on the splits."""
