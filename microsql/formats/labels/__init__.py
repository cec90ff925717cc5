"""Sample sheets and platform tables, and joining them to a data set."""
