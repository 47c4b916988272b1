"""The only code that knows how results are stored."""
