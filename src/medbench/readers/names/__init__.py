"""Reads an answer that is a choice of names. Labels, departments and terms differ only in vocabulary."""

from medbench.readers.names.statements import read_names
from medbench.readers.names.vocabulary import Vocabulary

__all__ = ["Vocabulary", "read_names"]
