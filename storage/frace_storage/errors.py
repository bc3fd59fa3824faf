"""Storage errors. Each message names the cause and the fix, and never holds a password."""


class StorageError(Exception):
    """The database failed. What was committed before is intact."""


class RefusedError(StorageError):
    """The request cannot be met as it stands, and nothing was changed."""
