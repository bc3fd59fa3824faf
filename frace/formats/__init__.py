"""Text and tables, as programs, editors and spreadsheets save them. Knows nothing of races."""
