"""Reading data files, and measuring what they hold."""
