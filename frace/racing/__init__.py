"""Racing policies: costs in, decisions out. No I/O, no clock, no database."""
