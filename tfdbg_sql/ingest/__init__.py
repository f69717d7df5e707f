"""Events to rows: the ledger, grouping into runs, and transactions."""
