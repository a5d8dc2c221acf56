"""Lemmas: the dictionary form of each word."""
