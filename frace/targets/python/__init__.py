"""Looking into a user's Python function: where it comes from, what it reads and what it changes."""
