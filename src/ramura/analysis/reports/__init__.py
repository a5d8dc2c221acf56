"""Analyses as tables, figures and one HTML page, and the public functions that return them."""
