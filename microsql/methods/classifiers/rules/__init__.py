"""Classifiers that compare a gene with a cut or with another gene."""
