"""Things that answer questions."""
