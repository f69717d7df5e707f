"""Answers as text for other programs, alike from the commands and the web pages."""
