"""Scoring predictions against gold: pairing their sentences and words, and running each metric."""
