"""From an open treebank to a named model, with one call."""
