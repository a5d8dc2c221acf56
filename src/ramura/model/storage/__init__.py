"""A model folder: its layout, metadata, format version and integrity."""
