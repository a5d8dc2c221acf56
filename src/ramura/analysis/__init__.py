"""Where a model fails: sentences and arrays in, plain records out."""
