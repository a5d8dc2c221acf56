"""Trees as text, SVG, PDF and LaTeX.

A ``Sentence`` shows itself through this package, which therefore imports it only as a type.
"""
