"""Compiled building blocks, and the means to compile and load them."""
