"""Tables, migrations, locks and queries. Plain values in and out."""

from storage.database import Database
from storage.errors import RefusedError, StorageError

__all__ = ["Database", "RefusedError", "StorageError"]
