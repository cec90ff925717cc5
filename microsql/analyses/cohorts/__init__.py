"""The analyses of `validate`, which span cohorts."""
