"""Copies of a model on a Ray cluster. Of these modules, `placement` alone can be imported without Ray."""
