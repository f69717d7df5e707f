"""The ways into a warehouse: for our own work, for other clients, and for a browser's SQL."""
