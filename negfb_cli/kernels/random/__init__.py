"""Random numbers that are addressed by position."""
