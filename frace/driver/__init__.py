"""An open race, and the one loop that feeds it from workers."""
