"""Which op feeds which: within graphs, and across calls, loops, branches and variables."""
