"""Text to a typed answer, one module per kind. Pure, and blind to the gold."""
