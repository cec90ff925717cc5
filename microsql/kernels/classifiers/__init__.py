"""Fitting classifiers, and turning their scores into classes."""
