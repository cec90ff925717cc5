"""What microsql does, written on other libraries as a careful user would."""
