"""Many training runs from one file, and their comparison."""
