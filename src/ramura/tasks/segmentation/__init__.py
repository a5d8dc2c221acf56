"""Splitting raw text into sentences and words."""
