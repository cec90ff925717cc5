"""Choosing the annotations that are the outcome, groups and batches, for `ingest` and `relabel`."""
