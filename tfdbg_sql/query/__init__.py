"""The saved-query library: its files, their installation in a warehouse, and their runner."""
