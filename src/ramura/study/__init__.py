"""Analyses of files and models, and studies of many runs."""
