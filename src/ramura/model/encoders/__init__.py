"""Loading, cutting and exporting a pre-trained encoder."""
