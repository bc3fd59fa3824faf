"""`frace serve`: a queue of races, a JSON API and a page, on top of the public API."""
