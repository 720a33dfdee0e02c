"""Finds where a reply cites options, and puts a sign in their place, so that rules see wording alone."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from medbench.extraction.plain import Traced, plain, without_loops
from medbench.kinds.options.offered import NEGATION, Stem, alphabet

LETTERED, NAMED = "§", "¤"
"""Signs for options cited with their letters, and by their text alone. A plain text has neither."""

CLAUSE_END = r"(?:[\n,。;:!?、|()\[\]<>【】]|\.(?!\d)|$)"

_RANGE = re.compile(r"(?<![A-Za-z\d])([A-L])(?:[-~至到]| to | through )([B-L])(?![A-Za-z\d])")
_LATIN = re.compile(r"(?<![A-Za-z\d])(?:[A-Z]{1,12}|[a-z])(?![A-Za-z\d])")
# What makes a capital part of a term: 维生素D, B超, A型血, LDL-C, 37°C, "A patient", "I think".
_TERM_BEFORE = re.compile(
    r"(?:维生素|维他命|维|蛋白|[素酶]|抗原|因子|血型|分级"
    r"|(?i:vitamin|hepatitis|type|group|grade) |°|[a-zA-Z\d]-"
    r"|[a-z\d]/|(?<![a-z])[a-zA-Z]\w?=|[×*^]|\b[ei]\.|\d )\Z"
)
_TERM_AFTER = re.compile(
    r"-?(?:[超型族级类群组区波链期肽峰端点酸]|细胞|淋巴|抗[原体]|受体|蛋白|反应蛋白|病毒|二聚体)"
    r"|[-+][a-z\d]|[+=^≈]|\.[ge]\.|/\d|\\(?:times|cdot|div|approx)| (?:max|min|ss|\d)(?![a-z])"
)
_WORD_AFTER = re.compile(r" (?!(?:and|or|is|are|was|because|as|since|seems|fits|would be)\b)[a-z]")
_LETTER_TO_TEXT = re.compile(r"(?:选?项)?[)\]>】]?(?:[.:、,\-—|]{0,2}|的|,?即)[(《【]?")
_TEXT_TO_LETTER = re.compile(r"(?:\(|,?即|,?对应)(?:即|对应)?(?:选项|option )?", re.IGNORECASE)
_FILLERS = "的性、,和与及 《》"
# The signs and units of an option, as prose writes them.
_IN_PROSE = {"+": "[+和与及加、]|联合", "~": "[-~—至到]", "ml": "ml|毫升", "mg": "mg|毫克", "cm": "cm|厘米"}
_PIECE = re.compile(r"(?<=\d)(?:ml|mg|cm)|.", re.DOTALL)
_STANDS_AFTER = re.compile(r"(?:^|[\n,。;:<(\[【为]|是|is |[A-L][.、) ]?)\Z")
_STANDS_BEFORE = re.compile(rf"[个种次天岁]?(?![:、]){CLAUSE_END}")

_REACH = 60
"""How far evidence looks to either side of a citation, which keeps reading linear."""

_OPEN = r"[(\[<【]{0,2}(?:选项|(?i:options?|choices?) ?)?[(\[<【]?"
_CLOSE = r"[)\]>】]{0,2}(?:[两二三四五]?个?选?项)?[)\]>】]?"
_OPENING, _CLOSING = re.compile(_OPEN + r"\Z"), re.compile(_CLOSE)
_JOINED = re.compile(
    rf"{_CLOSE}(?:[、/&+ ]|(?P<comma>,)(?:\\boxed ?)?"
    r"|,?(?:以及|或者是?|或是|也可能是|还有|和|与|及|或| ?(?:and|or) ?)"
    rf"|(?P<stop>[。;.]?\n|[。;]))?{_OPEN}"
)
_ENDED = re.compile(rf"{_CLOSE}(?!:){CLAUSE_END}")
_GOVERNED = re.compile(rf"(?:[是为选用比:]|排除|is ?){_OPEN}\Z")
_NO_VERDICT = r"(?![^\n,。;]{0,30}?(?:正确|错|对\b|不|符合|排除|[✓✔√✅✗✘❌×]))"
_ASIDE = re.compile(rf"{_NO_VERDICT}\([^()\n]{{1,30}}\)")
_OFFERS = re.compile(
    r"^(?!.*(?:正确|(?<![备候]选)答案|应|错误|符合|correct))"
    r".*(?:选项|题目?|[可备候]选(?:答案)?|options|choices)"
    r"(?:一?共)?(?:包括|有|[是为从:]| ?(?:are|include)|分别[是为])* ?$",
    re.I,
)
_ITEM_MARK = re.compile(
    r"^[ \t#*]*+[-*•·]\s|(?<![\w.．/-])\d{1,2}(?:[.．](?!\d)|[、)）])"
    r"|(?<=[一-鿿])\d[.．](?=[一-鿿])|[(（]\d{1,2}[)）]|[①-⑳]"
    r"|^[ \t#*]*+[(（]?[一二三四五六七八九][、)）]|第[一二三四五六七八九][，,、：:]",
    re.MULTILINE | re.ASCII,
)
_ITEM = re.compile(r"[^\n，。,]{0,20}\n\s*+[^\n]*+|[^\n]*+")
_GLOSS = re.compile(rf"{_NO_VERDICT}[.:(][^\n,。;:、]{{1,25}}(?=[\n,;、])")


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    letters: frozenset[str]
    by_letter: bool
    by_text: bool


def mentions_in(text: str, asked: Stem) -> list[Mention]:
    """In order and without overlap. Where a letter and the text beside it disagree, the letter holds."""
    names = {mention.start: mention for mention in _names(text, asked)}
    letters = {mention.start: mention for mention in _letters(text, asked, names)}
    found: list[Mention] = []
    for start in sorted(names.keys() | letters.keys()):
        if found and start < found[-1].end:
            continue
        letter, name = letters.get(start), names.get(start)
        if letter and (both := _with_its_text(text, letter, names)):
            found.append(both)
        elif letter and (not name or name.end == letter.end == start + 1):
            found.append(_after_its_text(text, letter, found))
        elif name:
            found.append(name)
    return found


def _letters(text: str, asked: Stem, names: dict[int, Mention]) -> Iterator[Mention]:
    possible = alphabet(len(asked.options))
    for span in _RANGE.finditer(text):
        if run := [letter for letter in asked.options if span[1] <= letter <= span[2]][1:]:
            yield Mention(*span.span(), frozenset([span[1], *run]), True, False)
    for word in _LATIN.finditer(text):
        if _RANGE.match(text, word.start()):
            continue
        start, end = word.span()
        letters = word[0].upper()
        allowed = possible if word[0].isupper() and len(letters) == 1 else asked.options or possible
        is_run = len(set(letters)) == len(letters) and (asked.several or list(letters) == sorted(letters))
        if not is_run or not all(letter in allowed for letter in letters):
            continue
        labels_a_name = end in names and letters in names[end].letters
        in_term = _TERM_BEFORE.search(text[max(start - 10, 0) : start]) or _TERM_AFTER.match(text, end)
        is_word = word[0] in "AIa" and _WORD_AFTER.match(text, end)
        if labels_a_name or not (in_term or is_word):
            yield Mention(start, end, frozenset(letters), True, False)


def _names(text: str, asked: Stem) -> Iterator[Mention]:
    spellings: dict[str, set[str]] = {}
    for letter, option in sorted(asked.options.items(), key=lambda item: -len(item[1])):
        if option and _could_be_in(text, option):
            spellings.setdefault(_spelling(option), set()).add(letter)
    if not spellings:
        return
    owners = list(spellings.values())
    for found in re.finditer("|".join(f"({spelling})" for spelling in spellings), text, re.IGNORECASE):
        letters = owners[(found.lastindex or 1) - 1]
        exact = {letter for letter in letters if asked.options[letter] == found[0]}
        if _is_distinct(found, asked):
            yield Mention(*found.span(), frozenset(exact or letters), False, True)


def _could_be_in(text: str, option: str) -> bool:
    """Compiling a spelling is slow, and needless where the text lacks one of its Chinese characters."""
    return all(piece in text for piece in option if "一" <= piece <= "鿿" and piece not in _FILLERS)


def _spelling(option: str) -> str:
    """A pattern for the option's text, with or without its linking words."""
    first, *rest = _PIECE.findall(option)
    kept = [first, *(piece for piece in rest[:-1] if piece not in _FILLERS), *rest[-1:]]
    # In Na+ and 3P试验(+) the sign joins nothing.
    spelt = _IN_PROSE if re.search(r"\w\+\w", option) else _IN_PROSE | {"+": r"\+"}
    pattern = f"[{_FILLERS}]{{0,2}}".join(f"(?:{spelt.get(piece) or re.escape(piece)})" for piece in kept)
    if option[0].isascii() and option[0].isalnum():
        pattern = r"(?<![a-z\d])(?<!\d[./~-])" + pattern
    if option[-1].isascii() and option[-1].isalnum():
        pattern += r"(?![a-z\d]|[./~-]\d)"
    return pattern + "[级类型]?" * (len(option) == 1 and option.isupper())


def _is_distinct(found: re.Match[str], asked: Stem) -> bool:
    """One character or a number is met by chance, so it counts only as a phrase of its own."""
    if len(found[0]) > 1 and not found[0].isdigit():
        return True
    before = found.string[max(found.start() - 4, 0) : found.start()]
    # It can also take the place of the question's 几: 产生几分子 is answered by 产生3个.
    if found[0].isdigit() and re.search(f"{re.escape(before[-2:] or '^')}(?:几|多少)", asked.line):
        return True
    return bool(_STANDS_AFTER.search(before) and _STANDS_BEFORE.match(found.string, found.end()))


def _with_its_text(text: str, letter: Mention, names: dict[int, Mention]) -> Mention | None:
    for start in range(letter.end, letter.end + 7):
        name, link = names.get(start), text[letter.end : start]
        if name and len(letter.letters) == 1 and (link == " " or _LETTER_TO_TEXT.fullmatch(link)):
            listed = link[-1:] in ("、", ",", " ")
            if not listed or (letter.letters <= name.letters and name.end - start > text[start].isascii()):
                return Mention(letter.start, name.end, letter.letters, True, True)
    return None


def _after_its_text(text: str, letter: Mention, found: list[Mention]) -> Mention:
    """Join 风疹(D) into one mention, taking the text off the end of `found`."""
    if found and not found[-1].by_letter and _TEXT_TO_LETTER.fullmatch(text, found[-1].end, letter.start):
        return Mention(found.pop().start, letter.end, letter.letters, True, True)
    return letter


@dataclass(frozen=True)
class Citation:
    """One or more options cited together, with the words around them."""

    at: int
    letters: frozenset[str]
    by_letter: bool
    by_text: bool
    boxed: bool
    bracketed: bool
    in_lower_case: bool
    item: str
    """The rest of its item, if it is in a numbered or bulleted list and has no letter."""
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
    asked: Stem
    traced: Traced
    citations: list[Citation]

    @property
    def heads(self) -> list[Citation]:
        """The citations that open a line by letter, as in a walk through the options."""
        return [citation for citation in self.citations if citation.by_letter and citation.starts_line]


def outline_of(written: str, asked: Stem) -> Outline:
    reply, listed = without_loops(plain(written)), _list_items(written)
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
            in_lower_case=all(text[m.start : m.end].islower() and not m.by_text for m in items),
            item="" if sign == LETTERED else _item_from(reply.spans[items[0].start][0], written, listed),
            before=traced.text[max(at - _REACH, 0) : at],
            after=traced.text[at + 1 : at + 1 + _REACH],
        )
        for at, items, (start, end, sign) in zip(signs, lists, edits, strict=True)
    ]
    return Outline(asked, traced, [citation for citation in citations if not _is_echo(citation, asked)])


def _is_echo(citation: Citation, asked: Stem) -> bool:
    """All the options, with their texts or as what there is to choose from."""
    is_offer = citation.by_text or _OFFERS.search(citation.lead_in)
    return bool(is_offer) and len(asked.options) > 1 and citation.letters >= asked.options.keys()


def _list_items(written: str) -> list[tuple[int, int]]:
    """Each runs to the next, or to its line's end; a title takes in the paragraph below it."""
    starts = [mark.end() for mark in _ITEM_MARK.finditer(written)]
    return [
        (start, min(end, item.end()))
        for start, end in pairwise([*starts, len(written)])
        if len(starts) > 1 and (item := _ITEM.match(written, start, end))
    ]


def _item_from(at: int, written: str, items: list[tuple[int, int]]) -> str:
    place = bisect_right(items, (at, len(written))) - 1
    return written[at : items[place][1]] if place >= 0 else ""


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
    # In A、C(B不对) the bracket opens a remark.
    if link[0].lstrip(">").startswith("("):
        return False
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
