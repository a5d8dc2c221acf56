"""Sentences, trees, their file formats, and the schemes that clean them."""
