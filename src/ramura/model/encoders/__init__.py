"""Loading, cutting and running a pre-trained encoder."""
