"""Schemes: what a treebank's labels mean, and how to clean them."""
