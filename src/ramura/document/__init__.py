"""Sentences and trees: data only."""
