"""A model that marks open answers."""
