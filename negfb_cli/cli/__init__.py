"""The negfb command."""
