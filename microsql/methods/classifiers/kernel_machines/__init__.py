"""Classifiers that work on a kernel between samples."""
