"""Tables, migrations, locks and queries. Plain values in and out."""

from frace_storage.database import Database
from frace_storage.errors import RefusedError, StorageError

__all__ = ["Database", "RefusedError", "StorageError"]
