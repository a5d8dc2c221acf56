"""Ramura inside other programs: spaCy and Ray."""
