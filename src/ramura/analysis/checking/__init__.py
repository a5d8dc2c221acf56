"""Finding the annotation of a treebank that is probably wrong."""
