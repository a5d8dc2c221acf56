"""Searching constituents with the patterns of Tregex, and dependencies with those of Grew."""
