"""A reply with one sign in place of each list of options, so that evidence is about wording alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from medbench.readers.options.asked import NEGATION, Asked
from medbench.readers.options.mentions import CLAUSE_END, Mention, mentions_in
from medbench.readers.options.plain import LETTERED, NAMED, Traced

_REACH = 60
"""How far evidence looks to either side of a citation, which keeps reading linear."""

_OPEN = r"[(\[<【]{0,2}(?:选项|(?i:options?|choices?) ?)?[(\[<【]?"
_CLOSE = r"[)\]>】]{0,2}(?:[两二三四五]?个?选?项)?[)\]>】]?"
_OPENING, _CLOSING = re.compile(_OPEN + r"\Z"), re.compile(_CLOSE)
_JOINED = re.compile(
    rf"{_CLOSE}(?:[、/&+ ]|(?P<comma>,)|,?(?:以及|或者是?|或是|也可能是|还有|和|与|及|或| ?(?:and|or) ?)"
    rf"|(?P<stop>[。;.]?\n|[。;]))?{_OPEN}"
)
_ENDED = re.compile(rf"{_CLOSE}(?!:){CLAUSE_END}")
_GOVERNED = re.compile(rf"(?:[是为选用比:]|排除|is ?){_OPEN}\Z")
_NO_VERDICT = r"(?![^\n,。;]{0,30}?(?:正确|错|对\b|不|符合|排除|[✓✔√✅✗✘❌×]))"
_ASIDE = re.compile(rf"{_NO_VERDICT}\([^()\n]{{1,30}}\)")
_GLOSS = re.compile(rf"{_NO_VERDICT}[.:(][^\n,。;:、]{{1,25}}(?=[\n,;、])")


@dataclass(frozen=True)
class Citation:
    """One or more options cited together, with the words around them."""

    at: int
    letters: frozenset[str]
    by_letter: bool
    by_text: bool
    boxed: bool
    bracketed: bool
    before: str
    after: str

    @property
    def starts_line(self) -> bool:
        return self.before.rstrip("|:").removesuffix("对于")[-1:] in ("", "\n")

    @cached_property
    def lead_in(self) -> str:
        """Its clause up to the citation, which may be on the next line."""
        return re.split(r"[,。;!?\n]|\.(?!\d)", self.before.rstrip("\n"))[-1]

    @cached_property
    def sentence_before(self) -> str:
        return re.split(r"[。!?\n]|\.(?!\d)", self.before.rstrip("\n"))[-1]

    @cached_property
    def follow_on(self) -> str:
        """The rest of its clause. In C而不是D the denial is about what comes next."""
        return re.split(r"[,。;!?\n]|\.(?!\d)|而不是|而非", self.after)[0]


@dataclass(frozen=True, slots=True)
class Finding:
    letters: frozenset[str]
    start: int
    end: int

    @classmethod
    def of(cls, citation: Citation) -> "Finding":
        end = citation.at + 1 + len(citation.follow_on)
        before = len(citation.before.rstrip("\n")) - len(citation.lead_in)
        return cls(citation.letters, citation.at - len(citation.before) + before, end)


@dataclass(frozen=True, slots=True)
class Outline:
    asked: Asked
    traced: Traced
    citations: list[Citation]

    @property
    def heads(self) -> list[Citation]:
        """The citations that open a line by letter, as in a walk through the options."""
        return [citation for citation in self.citations if citation.by_letter and citation.starts_line]


def outline_of(reply: Traced, asked: Asked) -> Outline:
    text = reply.text
    lists = list(_lists(text, mentions_in(text, asked), asked.several))
    edits: list[tuple[int, int, str]] = []
    for items, limit in zip(lists, [*(items[0].start for items in lists[1:]), len(text)], strict=False):
        floor = max(edits[-1][1] if edits else 0, items[0].start - 12)
        opening, closing = (
            _OPENING.search(text, floor, items[0].start),
            _CLOSING.match(text, items[-1].end, limit),
        )
        assert opening and closing  # Both can match nothing.
        edits.append((opening.start(), closing.end(), LETTERED if any(m.by_letter for m in items) else NAMED))
    traced = reply.replace(edits)
    signs = (sign.start() for sign in re.finditer(f"[{LETTERED}{NAMED}]", traced.text))
    citations = [
        Citation(
            at,
            frozenset().union(*(mention.letters for mention in items)),
            by_letter=sign == LETTERED,
            by_text=any(mention.by_text for mention in items),
            boxed=text[start] == "<" and ">" in text[items[0].end : end],
            bracketed=text[start] == "(",
            before=traced.text[max(at - _REACH, 0) : at],
            after=traced.text[at + 1 : at + 1 + _REACH],
        )
        for at, items, (start, end, sign) in zip(signs, lists, edits, strict=True)
    ]
    return Outline(asked, traced, [citation for citation in citations if not _is_echo(citation, asked)])


def _is_echo(citation: Citation, asked: Asked) -> bool:
    return citation.by_text and len(asked.options) > 1 and citation.letters >= asked.options.keys()


def _lists(text: str, mentions: list[Mention], several: bool) -> Iterator[list[Mention]]:
    items = mentions[:1]
    commas: list[int] = []
    for previous, mention in pairwise(mentions):
        # An option's text can carry a remark, and in a list a letter can have its text in other words.
        aside = (_GLOSS if several and not previous.by_text else _ASIDE).match(
            text, previous.end, mention.start
        )
        link = _JOINED.fullmatch(text, aside.end() if aside else previous.end, mention.start)
        after_aside = link and aside and link["comma"] and not several
        if link and not after_aside and _continues(text, previous, mention, link, several):
            commas += [len(items)] * bool(link["comma"])
            items.append(mention)
        else:
            yield from _by_clause(text, items, commas)
            items, commas = [mention], []
    if items:
        yield from _by_clause(text, items, commas)


def _continues(text: str, previous: Mention, mention: Mention, link: re.Match[str], several: bool) -> bool:
    alike = (previous.by_letter, previous.by_text) == (mention.by_letter, mention.by_text)
    if link["stop"]:
        ranked = several and previous.letters != mention.letters and mention.by_text
        in_order = ranked or max(previous.letters) < min(mention.letters) or not mention.by_letter
        marked = text.startswith("(", mention.end) and not _ASIDE.match(text, mention.end)
        return alike and in_order and not marked and bool(_ENDED.match(text, mention.end))
    return previous.by_letter == mention.by_letter


def _by_clause(text: str, items: list[Mention], commas: list[int]) -> list[list[Mention]]:
    """In 答案是C,A、B不对 the comma ends a clause, not an item."""
    start, end = items[0].start, items[-1].end
    if commas and not _ENDED.match(text, end) and _GOVERNED.search(text[max(start - 12, 0) : start]):
        predicate = re.split("[,。;:\n]|因为|理由|解析", text[end : end + 12])[0]
        if predicate and (len(commas) == 1 or NEGATION.search(predicate)):
            return [items[: commas[0]], items[commas[0] :]]
    return [items]
