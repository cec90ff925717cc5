"""One question a module. `evaluate` and `validate` are lists of these analyses."""
