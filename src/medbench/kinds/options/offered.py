"""What a question asks, which options it offers, and where they stand in its prompt."""

import re
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from medbench.extraction.plain import plain_text
from medbench.question import Question

_MARK = r"[(（]?([A-Z])(?:[)）][.．:：、]?|[.．:：、]|(?=《))"
_INLINE = re.compile(_MARK)
_LEADING = re.compile(rf"^[^\S\n]*(?:{_MARK}|([A-Z])[^\S\n])", re.MULTILINE)
_LINE_END = re.compile(r"[\r\n]|$")
_PADDING = " \t\r\n\u3000\xa0,，;；。"

NEGATION = re.compile(
    r"不(?!再|良|同|全|足|齐|适(?![合宜用当])|明|稳|张|孕|育|仅|伤害)|错|无关|无效|无需|没有|除外|除了|例外|并非|而非|禁|排除"
    r"|少见|避免|\b(?:not|except|incorrect|false|wrong|least|unlikely)\b|n t\b",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,.。?;:()]")
_INSTRUCTION = re.compile(r"单选|多选|选择题|单项|输出|解释和|理由|^候?选项[为是如]?下?$")
# A condition that sets the scene, or a diagnosis yet to rule out, does not ask for the odd one out.
_NOT_THE_ASK = re.compile(r"^.*时(?=.{4})|[需要步应先]排除|不能排除|能不能|可不可以|是不是")


@dataclass(frozen=True, slots=True)
class Listing:
    """A prompt cut around its last list of options. A worked example stays in `before`."""

    before: str
    after: str = ""
    texts: tuple[str, ...] = ()


def options_of(question: Question) -> dict[str, str]:
    """Each option's text by its letter; empty if the question shows none."""
    shown = dict(zip(ascii_uppercase, listing_of(question.prompt).texts, strict=False))
    given = _given(question.options)
    # The model saw only the prompt, so where that orders the same options otherwise, its letters hold.
    return shown if not given or sorted(shown.values()) == sorted(given.values()) else dict(given)


def option_texts(question: Question) -> list[str]:
    """The texts of `options_of` in any order, for which the row's own options are enough."""
    return list((_given(question.options) or options_of(question)).values())


def alphabet(count: int) -> str:
    """The letters that can be an answer. One just past the options is a wrong answer, not a word."""
    return ascii_uppercase[: max(count, 8) if count else 12]


@lru_cache(maxsize=2)
def listing_of(prompt: str) -> Listing:
    prompt = prompt.replace("\\n", "\n")
    # A line that opens with A starts a list afresh, so if a list follows, the examples above cannot matter.
    for scanned_from in (_last_opening(prompt), 0):
        leading = list(_LEADING.finditer(prompt, scanned_from))
        inline = list(_INLINE.finditer(prompt, scanned_from))
        if _is_one_list(leading, inline):
            return _cut(prompt, leading)
        runs = [run for run in (_last_run(leading, inline), _last_run(inline, inline)) if run]
        if len(runs) == 2 or not scanned_from:
            break
    if not runs:
        return Listing(prompt)
    # Inline marks win only by reaching further: inside listed options they are text (维生素B、C).
    run = runs[0] if runs[-1][1].start() < _line_end(prompt, runs[0][-1].end()) else runs[-1]
    # The last line may hold further options, marked in the same way, and the list may go on below it.
    last, furthest = run[-1], runs[-1][-1]
    goes_on = last.end() in {mark.end() for mark in runs[-1]} and furthest.end() in {
        mark.end() for mark in leading
    }
    if (
        len(runs[-1]) > len(run)
        and (goes_on or _on_one_line(last, furthest))
        and last[0][-1] == furthest[0][-1]
    ):
        run = runs[-1]
    return _cut(prompt, run)


def _is_one_list(leading: list[re.Match[str]], inline: list[re.Match[str]]) -> bool:
    """Whether the marks go A, B, C, each opening a line, with no other among them."""
    in_order = len(inline) > 1 and ascii_uppercase.startswith("".join([mark[1] for mark in inline]))
    return in_order and list(map(re.Match.end, leading)) == list(map(re.Match.end, inline))


def _cut(prompt: str, run: list[re.Match[str]]) -> Listing:
    ends = [mark.start() for mark in run[1:]] + [_line_end(prompt, run[-1].end())]
    texts = (prompt[mark.end() : end].strip(_PADDING) for mark, end in zip(run, ends, strict=True))
    start, end = run[0].start(), ends[-1]
    return Listing(prompt[:start], prompt[end:], tuple(texts))


def _last_opening(prompt: str) -> int:
    """Where the last line that opens with the mark of option A starts, or 0."""
    start = prompt.rfind("\nA") + 1
    return start if _INLINE.match(prompt, start) else 0


@lru_cache(maxsize=2)
def _given(options: tuple[str, ...]) -> dict[str, str]:
    marks = list(filter(None, map(_LEADING.match, options)))
    marked_texts = {mark[1] or mark[2]: mark.string[mark.end() :].strip(_PADDING) for mark in marks}
    # Marks count only as a full set: "C 反应蛋白" among bare texts is a text.
    if "".join(sorted(marked_texts)) == ascii_uppercase[: len(options)] and len(marked_texts) == len(options):
        return dict(sorted(marked_texts.items()))
    given = {}
    for letter, option in zip(ascii_uppercase, options, strict=False):
        mark = _LEADING.match(option)
        marked = mark and _letter(mark) == letter and 2 * len(marks) > len(options)
        given[letter] = (option[mark.end() :] if mark and marked else option).strip(_PADDING)
    return given


def _last_run(marks: list[re.Match[str]], openers: list[re.Match[str]]) -> list[re.Match[str]]:
    """The last marks that go A, B, C and so on. The A may be one of `openers`, on the stem's line."""
    first = [mark for mark in openers if _letter(mark) == "A"]
    last: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for mark in sorted([*first, *marks], key=re.Match.end):
        place = ascii_uppercase.index(_letter(mark))
        inside_option = run and run[-1].re is _LEADING and _on_one_line(run[-1], mark)
        if place == 0 and not inside_option:
            run = [mark]
        elif place == len(run):
            run.append(mark)
            last = run
    return last


def _letter(mark: re.Match[str]) -> str:
    return mark[1] or mark[2]


def _line_end(prompt: str, start: int) -> int:
    found = _LINE_END.search(prompt, start)
    return found.start() if found else len(prompt)


def _on_one_line(first: re.Match[str], second: re.Match[str]) -> bool:
    return first.start() <= second.start() and first.string.find("\n", first.end(), second.start()) < 0


@dataclass(frozen=True, slots=True)
class Stem:
    options: dict[str, str]
    """Plain text by letter."""
    line: str
    """That poses the question, plain."""
    ask: str
    """The stem's last clause, such as 最可能的诊断是."""
    several: bool

    @property
    def negative(self) -> bool:
        """Whether the option wanted is the one that is false or does not belong."""
        return bool(NEGATION.search(_NOT_THE_ASK.sub("", self.ask)))

    def shares_superlative(self, words: str) -> bool:
        """Whether the words say that something is the 最主要 or 最常见 that the question asks for."""
        return any(word in self.ask for word in re.findall(r"[是为][^,。;\n最]{0,12}(最..)", words))


def stem_of(question: Question, several: bool) -> Stem:
    lines = plain_text(listing_of(question.prompt).before[-400:]).split("\n")
    clauses = ((line, clause) for line in lines[::-1] for clause in _CLAUSE_BREAK.split(line)[::-1])
    asks = ((line, clause) for line, clause in clauses if len(clause) > 1 and not _INSTRUCTION.search(clause))
    stem, ask = next(asks, ("", ""))
    options = {letter: plain_text(text) for letter, text in options_of(question).items()}
    return Stem(options, stem, ask, several)
