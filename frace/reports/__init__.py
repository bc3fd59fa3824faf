"""Self-contained pages: a race's report, and the findings of mining."""
