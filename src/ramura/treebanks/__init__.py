"""Getting open treebanks."""
