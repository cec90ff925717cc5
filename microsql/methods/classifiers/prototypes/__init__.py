"""Classifiers that go by the nearest sample or prototype."""
