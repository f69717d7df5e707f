"""What `diff` knows an op by in another run. The matching itself is SQL, in queries/compare."""
