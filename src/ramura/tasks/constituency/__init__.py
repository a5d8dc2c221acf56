"""Constituency trees, with their function tags."""
