"""Analyses as tables, figures and one HTML page."""
