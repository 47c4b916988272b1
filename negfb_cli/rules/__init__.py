"""The learning rules, one a file, each file named as its rule."""
