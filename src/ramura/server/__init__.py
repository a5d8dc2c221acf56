"""The HTTP server, and its page for trying a model."""
