"""A whole run: ask, pack, check, score."""
