"""Scores of predicted brackets and tags against gold ones."""
