"""Classifiers that fit a weight for each gene."""
