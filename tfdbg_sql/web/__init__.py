"""The server of `tfdbg-sql serve`. It asks `Warehouse`, and `report/html` lays out the pages."""
