"""Question and answer files, in and out."""
