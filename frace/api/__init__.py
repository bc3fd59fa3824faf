"""Starting, resuming and validating races. `frace` exports these."""
