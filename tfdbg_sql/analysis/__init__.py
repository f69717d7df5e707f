"""Answers as facts: explain, compare, check and doctor. `report` turns them into sentences."""
