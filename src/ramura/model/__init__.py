"""The network: an encoder, layers over its words, heads, and their losses."""
