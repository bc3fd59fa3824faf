from frace.formats.tables import find_column, read_table

__all__ = ["find_column", "read_table"]
