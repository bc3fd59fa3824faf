"""What a stored race says: standings, why, audits and comparisons. Nothing here starts a worker."""
