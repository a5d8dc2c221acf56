"""Trees as terminal text, SVG and LaTeX."""
