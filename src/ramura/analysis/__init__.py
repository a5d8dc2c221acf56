"""Analyses of where predictions go wrong. Each module is one analysis, and returns plain data."""
