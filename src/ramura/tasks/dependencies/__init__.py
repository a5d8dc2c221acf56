"""Dependency trees: the head of each word, and its relation to that head."""
