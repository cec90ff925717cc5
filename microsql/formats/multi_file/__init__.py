"""Many files as one data set: finding them, telling which hold samples, and stacking them."""
