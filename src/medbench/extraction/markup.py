"""Takes the layout off a reply: terminal codes, HTML, fences, bullets, bold, tables and labels."""

import html
import re
from functools import lru_cache

import msgspec

from medbench.extraction.folding import fold

_TERMINAL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f](?:(?<=\x1b)\[[0-9;?]{0,20}[A-Za-z])?")
_ENTITY = re.compile(r"&(?:nbsp|lt|gt|amp|quot);")
_ALL_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_LINE_OUTSIDE_TABLES = re.compile(r"^(?![ \t]*\|).*", re.MULTILINE)
_CLOSING_TAG = re.compile(r"</(b|i|u|em|strong|span|p|div|ul|ol|li)>")
_BLOCKS = ("p", "div", "ul", "ol", "li")

# Models also break lines with a written \n or <br>; in a table's row these stay inside their cell.
_LINE = re.compile(
    r"(?>(?:\\n(?![a-z])|<br ?/?>)*)"
    r"( *+\|[^\r\n]++|(?>(?:[^\r\n\\<]++|(?!\\n(?![a-z])|<br ?/?>)[\\<])*))[\r\n]*+"
)
_FENCE = re.compile(r"^\s*+(?:```++|~~~++)(?:[A-Za-z0-9]*+\s*+$)?|(?<!`)```++\s*+$")
_RULE = re.compile(r"[-=*_—]{3,}|\|?(?>(?:\s*+:?-++:?\s*+\|)+)(?:\s*+:?-++:?\s*+)?")
_HEADING = re.compile(r"#{1,6}(?:\s++|(?![\d#]))")
# A digit may not follow a number's mark, nor a dash: 1.5cm and -2 are values.
_BULLET = re.compile(
    r"(?:[-*+>–]\s++|[•·●▪◦]\s*+|-(?=[\u4e00-\u9fff])|[①-⑳][.、]?\s*+"
    r"|\d{1,3}[.、．](?!\d)\s*+|[(（]?\d{1,3}[)）]\s*+|[一二三四五六七八九十]、\s*+|[(（][一二三四五六七八九十][)）]\s*+"
    r")(?=\S)"
)
_EMPHASIS = re.compile(r"\*\*((?>(?:[^*]|\*(?!\*)){1,1000}))\*\*|__([^_]{1,1000}+)__|`([^`]{1,1000}+)`")
# No fence, rule, heading mark, bullet or emphasis: it opens with a letter that is no numeral.
_UNMARKED = re.compile(r"(?![①-⑳一二三四五六七八九十])[^\W\d_][^*_`]*+")
_BREAK = re.compile(r"<br ?/?>")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_PAIRS = {"(": ")", "（": "）", "[": "]", "【": "】", "{": "}", "“": "”", "「": "」", '"': '"'}
_OPENER = re.compile(f"[{re.escape(''.join(_PAIRS))}]")
_AROUND_A_WORD = " \t\"'“”‘’「」()[]【】<>.。,;!*"

_UNKNOWN = re.compile(
    r"(?:(?:原?文本?|病历|报告|记录|句子?|资料)中?)?(?:均?未|没有)(?:明确)?(?:提及|提到|提供|说明|描述|记录|记载|给出)"
    r"(?:(?:相关|具体)?(?:信息|内容|数[值据]))?(?:\([^()但]*+)?"
    r"|未知|不详|无记录|n/a|null|none|unknown|notmentioned|"
)
_NONE = re.compile(r"无|暂无|没有|空|为空|留空|无相关(?:内容|信息|实体|描述)?|未(?:发现|识别到?|找到)|nil")


class Line(msgspec.Struct, frozen=True, gc=False):
    text: str
    """Without its marks. Never blank."""
    start: int
    end: int
    """`reply[start:end]` is the line as written."""
    listed: bool = False
    """It had a bullet or a number."""
    heading: bool = False
    """It began with # or was bold throughout."""
    indent: int = 0
    after_gap: bool = False
    """A blank line, a rule or a fence came before it."""


def without_html(text: str) -> str:
    """Without what web pages and terminals leave in a text."""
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


def blank_out(text: str, spans: list[tuple[int, int]]) -> str:
    """Replace ordered spans with line breaks. Every other character keeps its place, for the evidence."""
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], "\n" * (end - start)]
        position = end
    return "".join(pieces) + text[position:]


def plain_lines(text: str) -> list[Line]:
    """The lines that say something, without their marks."""
    return list(_plain_lines(text))


# Each stage of a reading asks for the same reply's lines.
@lru_cache(maxsize=2)
def _plain_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    for match in _LINE.finditer(text):
        line = match[1]
        if _UNMARKED.fullmatch(line):
            plain, listed, heading, indent = line.rstrip(), False, False, 0
        elif not line or _RULE.fullmatch(written := _FENCE.sub("", line).strip()):
            continue
        else:
            plain, listed, heading = _unmark(written)
            indent = len(line) - len(line.lstrip())
        if plain:
            start, end = match.span(1)
            gap = text.count("\n", lines[-1].end, start) > 1 if lines else False
            lines.append(Line(plain, start, end, listed, heading, indent, gap))
    return lines


def strip_marks(line: str) -> str:
    """One line without its fence, heading mark, bullet, number and emphasis."""
    return line.rstrip() if _UNMARKED.fullmatch(line) else _unmark(_FENCE.sub("", line).strip())[0]


def strip_emphasis(text: str) -> str:
    return _EMPHASIS.sub(lambda match: match[1] or match[2] or match[3], text)


def _unmark(line: str) -> tuple[str, bool, bool]:
    hashes = _HEADING.match(line)
    line = line[hashes.end() :] if hashes else line
    bold = line.startswith("**") and _EMPHASIS.fullmatch(line.rstrip(":：")) is not None
    line = strip_emphasis(line).strip()
    position = 0
    while bullet := _BULLET.match(line, position):
        position = bullet.end()
    return line[position:], position > 0, bool(hashes) or bold


def split_label(line: str) -> tuple[str, str] | None:
    """The label and the value of a plain line `标签：值` or `【标签】值`."""
    if line.startswith("【") and "】" in line:
        label, _, value = line[1:].partition("】")
        return label.strip(), value.strip().lstrip(":：").strip()
    label, *rest = split_outside_brackets(line, ":：", limit=1)
    return (label.strip(), rest[0].strip()) if rest and label.strip() else None


def split_heading(line: str) -> tuple[str, str]:
    """What stands before and after the first colon of a plain line, which need not have one."""
    label = line.partition("：")[0].partition(":")[0]
    return label.strip("【】[] ").replace(" ", ""), line[len(label) + 1 :].strip()


def table_cells(line: str) -> list[str] | None:
    """The cells of a plain line that is a row of a Markdown table."""
    if not line.startswith("|") and " | " not in line:
        return None
    cells = _CELL_BORDER.split(line.removeprefix("|").removesuffix("|"))
    return [_BREAK.sub("\n", cell).strip().replace("\\|", "|") for cell in cells] if len(cells) > 1 else None


def split_outside_brackets(text: str, separators: str, limit: int | None = None) -> list[str]:
    """Split at each of the separators that no pair of brackets or quotes encloses."""
    separator, mark = _marks(separators)
    if not separator.search(text):
        return [text]
    if limit != 0 and not _OPENER.search(text):
        return separator.split(text, limit or 0)
    cuts: list[int] = []
    opened: list[tuple[str, int]] = []
    for found in mark.finditer(text):
        position, character = found.start(), found[0]
        if opened and _closes(character, opened[-1][0]):
            # Only a bracket that does close shields the separators in it.
            del cuts[opened.pop()[1] :]
        elif character in _PAIRS:
            opened.append((_PAIRS[character], len(cuts)))
        elif character in separators:
            cuts.append(position)
    edges = [-1, *cuts[:limit], len(text)]
    return [text[edges[index] + 1 : edges[index + 1]] for index in range(len(edges) - 1)]


@lru_cache(maxsize=64)
def _marks(separators: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A pattern for the separators, and one for the brackets too."""
    brackets = "".join([*_PAIRS, *_PAIRS.values()])
    separator = f"[{re.escape(separators)}]" if separators else "(?!)"
    return re.compile(separator), re.compile(f"[{re.escape(separators + brackets)}]")


def _closes(character: str, closer: str) -> bool:
    return character == closer or (character in ")）" and closer in ")）")


def is_unknown(text: str) -> bool:
    """Whether a value is blank or says "not stated": 未知, 未提及, null. 无 and - do state something."""
    return _UNKNOWN.fullmatch(fold(text).strip(_AROUND_A_WORD)) is not None


def is_none(text: str) -> bool:
    """Whether a value is blank, unknown or a word for "none": 无, 空, -."""
    folded = fold(text)
    word = folded.strip(_AROUND_A_WORD)
    # A bare dash says "none", but one in brackets is a negative result.
    return bool(_UNKNOWN.fullmatch(word) or _NONE.fullmatch(word)) or not folded.strip("-—/。")
