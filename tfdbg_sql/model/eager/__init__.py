"""A run's eager executions. There can be many millions, so they are linked a page at a time."""
