"""Packs and checks the zip on another core while the model is still being asked.

It only saves time: where it cannot finish, the run packs and checks at its end, with the same result.
"""
