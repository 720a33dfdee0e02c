"""What terminals and web pages leave in a text that is no part of it."""

import html
import re

_TERMINAL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f](?:(?<=\x1b)\[[0-9;?]{0,20}[A-Za-z])?")
_ENTITY = re.compile(r"&(?:nbsp|lt|gt|amp|quot);")
_ALL_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_BREAK = re.compile(r"<br ?/?>")
_LINE_OUTSIDE_TABLES = re.compile(r"^(?![ \t]*\|).*", re.MULTILINE)
_CLOSING_TAG = re.compile(r"</(b|i|u|em|strong|span|p|div|ul|ol|li)>")
_BLOCKS = ("p", "div", "ul", "ol", "li")


def without_residue(text: str) -> str:
    text = _TERMINAL.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "\n" in text and (bold := _ALL_BOLD.fullmatch(text)):
        text = bold[1]
    if "</" not in text and "<br" not in text:
        return text
    # Only tags that are closed somewhere: a lone <b> chooses option B.
    for tag in set(_CLOSING_TAG.findall(text)):
        text = re.sub(rf"</?{tag}(?: [^<>]{{0,200}})?>", "\n" if tag in _BLOCKS else "", text)
    # In a table a break parts the items of one cell, which the table's reader knows.
    return _LINE_OUTSIDE_TABLES.sub(lambda line: _BREAK.sub("\n", line[0]), text) if "<br" in text else text
