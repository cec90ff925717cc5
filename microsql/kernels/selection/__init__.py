"""Scoring and choosing genes."""
