"""A labelled suite from the files that their authors publish on GitHub."""
