"""Self-contained HTML pages, built from sections of text, tables and figures."""

from frace.pages.figures import Image, drawing, short
from frace.pages.page import Section, Table, check_page_path, render, write_page

__all__ = ["Image", "Section", "Table", "check_page_path", "drawing", "render", "short", "write_page"]
