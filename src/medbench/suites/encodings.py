"""Bytes to text, in the encodings that Chinese users' tools save."""

import codecs
import io
import re
from collections.abc import Iterator

from medbench.errors import InputError

# UTF-32's marks begin with UTF-16's, so they come first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
UNDECODED = re.compile("[\udc80-\udcff]")
"""What `decode` leaves in place of each byte that it could not read."""

_SAMPLE_BYTES = 1_000_000


def decode(data: bytes) -> str:
    """The text, with every line end as a line feed. A bad byte spoils its own line, not the file."""
    return decode_as(data, encoding_of(data))


def decode_as(data: bytes, encoding: str) -> str:
    text = data.decode(encoding, _MARK_BAD_BYTES).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def transcoded_lines(file: io.BufferedReader, encoding: str) -> Iterator[bytes]:
    """In UTF-8, in which a byte that could not be read stays unreadable."""
    with io.TextIOWrapper(file, encoding, _MARK_BAD_BYTES) as text:
        yield from (line.encode("utf-8", "surrogatepass") for line in text)


def encoding_of_stream(file: io.BufferedReader) -> str:
    """Told by its start, and by the first stretch that is not ASCII."""
    head = file.read(_SAMPLE_BYTES)
    if wide := _wide_encoding(head):
        return wide
    while head.isascii() and head:
        head = file.read(_SAMPLE_BYTES)
    return _narrow_encoding(head + file.read(64))


def encoding_of(data: bytes) -> str:
    return _wide_encoding(data) or _narrow_encoding(data)


def decode_whole(data: bytes, where: str) -> str:
    """Like `decode`, for a file that is of no use in part."""
    text = decode(data)
    if bad := UNDECODED.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        raise InputError(f"{where}: line {line}: holds bytes that are not text; save the file as UTF-8")
    return text


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero half of each ASCII character.
    even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
    if max(even, odd) >= 4 and min(even, odd) * 3 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _narrow_encoding(data: bytes) -> str:
    """UTF-8, even if damaged in places, unless most of what is not ASCII fails as UTF-8."""
    start = re.search(b"[\x80-\xff]", data) if not data.isascii() else None
    if start is None:
        return "utf-8"
    sample = data[start.start() : start.start() + _SAMPLE_BYTES]
    bad = len(sample) - len(sample.decode("utf-8", "ignore").encode())
    if not bad:
        return "utf-8"
    high_bytes = len(sample) - len(sample.decode("ascii", "ignore"))
    return "gb18030" if bad * 4 > high_bytes else "utf-8"


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return "\udc80" * (error.end - error.start), error.end


# Python's own "surrogateescape" gives up on a bad byte below 128, which UTF-16 has.
_MARK_BAD_BYTES = "medbench.mark"
codecs.register_error(_MARK_BAD_BYTES, _mark_bad_bytes)
