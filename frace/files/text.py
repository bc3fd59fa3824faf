from frace.formats.text import folded, read_text

__all__ = ["folded", "read_text"]
