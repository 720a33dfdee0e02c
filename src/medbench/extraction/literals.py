"""Finds the JSON and Python literals in a reply, mending small faults. Nothing is evaluated.

The parser is our own because a reader needs what json-repair does not give: each literal's place in the
reply, whether it was cut off, and a bound on its depth. It never steps back, so its time is linear.
"""

import json
import math
import re
from dataclasses import dataclass

MAX_DEPTH = 32

_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "”": "”", "‘": "’", "’": "’"}
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "\\": "\\", "/": "/", "'": "'", '"': '"'}

_OPENER = re.compile(r"[\[{]")
_TUPLE = re.compile(r"""\(\s*+['"“‘)]""")
_BLANK = re.compile(r"(?>(?:\s++|//[^\n]*+|#[ ][^\n]*+|/\*[^*\n]{0,200}+\*/)*)")
_SEPARATORS = re.compile(r"[,，、;；]")
_COLON = re.compile(r"[ \t\r\n]*+[:：]")
_BARE_KEY = re.compile(r"[^,，:：\[\]{}\n`]*+")
_LABEL = re.compile(r"[^,，。:：\[\]{}\n`]{1,40}+[:：]")
_BARE_VALUE = re.compile(r"(?>(?:[^,，\[\]{}\n`/ ]++|/(?!/)| (?!# ))*)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,29})(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,3})?")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.S)
# A quote ends its string only where the literal can go on, so that "Murphy's" needs no escape.
_AFTER_STRING = (
    r"""[ \t]*+(?:[,:\]}\r\n#]|//|/\*|\Z|[，：、;；)]\s*+(?:[-\[\]{}(,'"“‘’0-9]|\Z))|[ \t]++['"]"""
)
_STRING_BODY = {
    quote: re.compile(rf"(?>(?:[^\\{quote}]++|\\.?|{quote}(?!{_AFTER_STRING}))*)", re.S)
    for quote in _QUOTES.values()
}


@dataclass(frozen=True, slots=True)
class Literal:
    value: object
    """A dict with string keys, or a list. Sets and tuples become lists."""
    start: int
    end: int
    closed: bool
    """False when it was cut off or broke off into prose. `value` then holds what came before."""


def find_literals(text: str) -> list[Literal]:
    """The outermost literals, in order. Brackets in prose count too ("[1]"), so check the shape."""
    literals = []
    position = 0
    while opener := _OPENER.search(text, position):
        parser = _Parser(text, opener.start())
        value = parser.container(depth=1)
        position = parser.position
        literals.append(Literal(value, opener.start(), position, closed=not parser.broken))
    return literals


def parse_literal(text: str) -> object | None:
    """The list or dict that is the whole of the text, if there is one."""
    text = text.strip()
    if not _OPENER.match(text):
        return None
    parser = _Parser(text, 0)
    value = parser.container(depth=1)
    return value if parser.position == len(text) else None


def strings_in(value: object, depth: int = 0) -> list[str]:
    """The strings, numbers and truth values in a value, as text and in order. Keys are left out."""
    if value is None or depth > MAX_DEPTH:
        return []
    if type(value) is str:
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [text for member in value for text in strings_in(member, depth + 1)]
    return [str(value)]


def as_text(value: object) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        return ""


def is_blank(value: object) -> bool:
    """Null, spaces, or the NaN that pandas writes for an empty cell."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


class _Parser:
    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        self.broken = False

    def container(self, depth: int) -> object:
        opener = self._next()
        self.position += 1
        members: list[object] = []
        pairs: dict[str, object] = {}
        separated = True
        while not self.broken:
            self._take(_BLANK)
            if self._next() in ("]", "}", _CLOSERS[opener]):
                self.position += 1
                break
            if self._take(_SEPARATORS):
                separated = True
            elif not self._can_go_on(separated or (opener == "{" and self._at_bare_key()), depth):
                self.broken = True
            else:
                self._member(opener, members, pairs, depth)
                separated = False
        is_set = members and (not pairs) and (not self.broken or isinstance(members[0], dict))
        return pairs if opener == "{" and not is_set else members

    def _can_go_on(self, separated: bool, depth: int) -> bool:
        """Whether a member starts here. After a missing comma, a bare word is prose."""
        first = self._next()
        if first in ("", "`") or (depth >= MAX_DEPTH and first in _CLOSERS):
            return False
        return separated or first in _QUOTES or first in "[{" or bool(_TUPLE.match(self.text, self.position))

    def _at_bare_key(self) -> bool:
        return _LABEL.match(self.text, self.position) is not None

    def _member(self, opener: str, members: list[object], pairs: dict[str, object], depth: int) -> None:
        start = self.position
        first = self._value(depth, _BARE_KEY if opener == "{" else _BARE_VALUE)
        if not self._take(_COLON):
            members.append(first)
            is_bare = self.text[start] not in _QUOTES and not isinstance(first, list | dict)
            self.broken |= is_bare and self._next() in ("[", "{")
            return
        self._take(_BLANK)
        if not self._can_go_on(True, depth):
            self.broken = True
            return
        key, value = "".join(strings_in(first)), self._value(depth, _BARE_VALUE)
        if opener == "{":
            pairs[key] = value
        else:
            members.append({key: value})

    def _value(self, depth: int, bare: re.Pattern[str]) -> object:
        first = self._next()
        if first in "[{" or _TUPLE.match(self.text, self.position):
            return self.container(depth + 1)
        if first in _QUOTES:
            return self._string(_QUOTES[first])
        return _scalar(self._take(bare).strip())

    def _string(self, closer: str) -> str:
        self.position += 1
        body = self._take(_STRING_BODY[closer])
        if self._next() == closer:
            self.position += 1
        if "\\" not in body:
            return body
        # JSON writes a rare character as two escapes, which the round trip joins.
        halves = _ESCAPE.sub(_unescape, body).encode("utf-16-le", "surrogatepass")
        return halves.decode("utf-16-le", "surrogatepass")

    def _next(self) -> str:
        return self.text[self.position : self.position + 1]

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.position)
        if not match:
            return ""
        self.position = match.end()
        return match[0]


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])


def _scalar(word: str) -> object:
    if number := _NUMBER.fullmatch(word):
        return float(word) if number[1] or number[2] else int(word)
    return _CONSTANTS.get(word.lower(), word)
