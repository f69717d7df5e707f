"""Turns rows into geometry. The templates write it as SVG, and so do all the escaping."""
