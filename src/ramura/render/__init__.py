"""Constituency and dependency trees as terminal text, SVG, PDF, PNG, LaTeX and nested dicts."""
