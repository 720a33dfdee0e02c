"""Which options a question offers, and which of them a reply commits to."""

from medbench.readers.options.commitment import read_options
from medbench.readers.options.offered import options_of

__all__ = ["options_of", "read_options"]
