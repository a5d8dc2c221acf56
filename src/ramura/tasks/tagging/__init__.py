"""Part-of-speech and feature tags."""
