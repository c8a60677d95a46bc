"""Figures that one lesson uses, in a module named after its notebook.

A line in ../__init__.pyi makes each one `plots.name`.
"""
