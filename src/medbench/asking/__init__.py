"""Asking a model many questions, and losing no reply. Serves runs and judges alike."""
