"""Most lines of an answered file are the suite's own but for the answer, and need not be parsed again."""

import msgspec

from medbench.suites import limits
from medbench.suites.records import decode_strictly

_KEY = b'"answer": '


class _Written(msgspec.Struct):
    answer: msgspec.Raw


_WRITTEN = msgspec.json.Decoder(_Written)


def is_twin(line: bytes, asked: bytes) -> bool:
    """Whether `line` is the sound row `asked`, byte for byte, but for a text as its answer."""
    try:
        given, gold = bytes(_WRITTEN.decode(line).answer), bytes(_WRITTEN.decode(asked).answer)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    return (
        len(line) <= limits.ROW_CHARACTERS
        and line.replace(_KEY + given, _KEY + gold, 1) == asked
        and isinstance(decode_strictly(given), str)
    )
