"""The kinds of source. Every module here is searched for them."""
