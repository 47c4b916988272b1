"""What every layer shares: settings, refusals, files, progress."""
