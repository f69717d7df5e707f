"""Fills the model where a dump lacks the facts. Each guess says how it is known."""
