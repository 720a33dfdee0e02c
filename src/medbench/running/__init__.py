"""Asking a model every question, and losing no reply."""
