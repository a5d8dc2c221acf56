"""Running the analyses on files and models."""
