"""Searching trees with the patterns of Tregex and TGrep2."""
