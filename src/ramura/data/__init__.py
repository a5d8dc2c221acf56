"""Sentences, and how they are read, cleaned, drawn and written."""
