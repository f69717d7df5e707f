"""Turns facts into words and pictures: terminal, HTML, JUnit, JSON and CSV."""
