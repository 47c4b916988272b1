"""The one loop that steps a rule through its schedule."""
