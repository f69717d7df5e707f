"""Gathers the facts of `diff`. Most of the comparing is SQL, in queries/compare."""
