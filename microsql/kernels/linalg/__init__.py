"""Distances, solvers and matrix layouts."""
