"""Is a submission sound? Needs no gold."""
