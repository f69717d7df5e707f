"""The errors that a user is meant to read."""


class TfdbgSqlError(Exception):
    """Something is wrong with the input or the surroundings. The text names cause and remedy."""


class WarehouseLockedError(TfdbgSqlError):
    """Another process held the warehouse for longer than we were willing to wait."""


class NoWarehouseError(TfdbgSqlError):
    """Nothing has been ingested at this path yet."""
