"""Divides a written record at the headings of its form, and tells which sections say nothing."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from medbench.extraction.folding import fold
from medbench.extraction.markup import Line, is_none, plain_lines, split_label, strip_emphasis, table_cells
from medbench.extraction.patterns import on_demand
from medbench.extraction.remarks import is_bracketed_remark, is_remark_label

_SIMPLIFIED = str.maketrans("訴現輔檢診斷議個", "诉现辅检诊断议个")
_QUALIFIED = on_demand(
    r"(?:患[者儿]的?|初步|临床|医生的?|治疗|诊疗|处理)?(.+?)(?:结果|意见|如下|包括)?(?:\([^()]*\))?"
)
_AROUND_A_LABEL = on_demand(r"^[\W_]+|[ *_\"'”\]】]+$")
_LABEL = on_demand(r"[^，,。；;！？]{1,12}")
_NOT_ON_THE_FORM = on_demand("查体.*|体格检查|.{0,4}签[名字]|(?:报告|记录)(?:日期|人|医[生师])")
_RECORD_PART = on_demand(
    r".*(?:史|建议|诊断|医嘱|措施|事项|计划|方案|意见|情况|报告|对话)|注意|患者|医生|治疗|处理"
)
_SIGN_OFF = on_demand(
    r"仅供参考|(?:以上|上述|这[便就]?是|[本该此]).{0,20}(?:报告|表单|总结)|希望.{0,15}(?:帮助|康复)|^祝"
    r"|请(?:随时)?告[诉知]我"
)
_COMMENT = on_demand(r"根据|综[上合]|总之|通过|以上|请|需要注意|医生|建议|如[有需]")
_COLON = r'["”*]*+\s?[:：]\**+'
_VERB = r"(?:[:：]|方面[，,]|为|是(?![指否什]))"

_SOURCE = (
    "患者|患儿|病人|家长|家属|医生|对话|文本|记录|资料|根据|对于|关于|[在中里的]|抱歉|目前|暂时?|[尚均也并]"
)
_FILLER = (
    "特殊|特别|明显|明确|具体|详细|相关|有关|其[他它余]|任何|既往|过往|个人|婚育|家族|现病|疾病|病史|[病史]|信息|内容|情况"
    "|描述|记载|说明|辅助|检查|项目|结果|诊断|建议|主诉|此项|方面"
)
_UNSAID = (
    "(?:未|没有?|无)(?:明确|具体|详细)?"
    "(?:提及|提到|提供|涉及|说明|描述|给出|告知|[谈问][及到]|询问|问诊|采集|获取|包含)"
)
_NOTHING = (
    f"{_UNSAID}|不适用|不详|不明|未知|未(?:进行|明确|记录|记载|[做查行])|没有|否认|提及|缺[失少]"
    "|不清楚|不足|无法(?:从.{2,4}中)?(?:得知|获[知取])|(?:需要?|有?待)?(?:进一步)?(?:补充|询问|追问)|[无缺空略]"
    "|(?:not|noinformation)(?:mentioned|provided|discussed|stated|available)(?:inthe(?:dialogue|conversation))?"
)

_ONLY_FILLER = on_demand(f"(?>(?:{_SOURCE}|{_FILLER})*)(?:{_NOTHING})(?>(?:{_NOTHING}|{_SOURCE}|{_FILLER})*)")
_NOT_TOLD = on_demand(f"(?>(?:{_SOURCE}|{_FILLER})*){_UNSAID}[^但]*+")
# What is said not to be mentioned is a topic. A number or a verb before it would be a finding.
_TOPIC_NOT_TOLD = on_demand(f"(?:(?!已|出现|患有|[伴但因余\\d]).){{0,80}}?{_UNSAID}")
_TOPIC = on_demand(f"(?:对于|关于).{{1,20}}|(?>(?:{_SOURCE})+)")
_FURTHER_TOPIC = on_demand(
    "(?:[如以]?及|[和或]|包括|[例比]?如|也未|亦未)?(?:有无|是否)|包括|[例比]如|以及|(?:因此|所以|故)?(?:暂时?)?(?:无法|不能)(?:填写|提供|记录|确定|判断|得知)"
    "|(?:建议|需要?|有?待)(?:进一步|后续)?(?:询问|了解|补充|追问|完善)"
)
_END_OF_TOPICS = on_demand("等(?:相关|方面的?)?(?:信息|情况|内容)$")
_FINDING = on_demand(r"但|患有|(?<!是否)有(?!无)|曾|已|否认|\d")
_ASIDE = on_demand(r"\(([^()但]*+)\)")
_CLAUSE_BREAK = on_demand(r"[,;。!\n]")
_MARKS = " \"'“”.*-:"


@dataclass(slots=True)
class Section:
    heading: str
    opening: Line
    depth: tuple[int, int, bool]
    end: int
    texts: list[str] = field(default_factory=list)


@lru_cache(maxsize=256)
def heading_of(label: str, headings: tuple[str, ...], loosely: bool = True) -> str | None:
    """The form's heading that a label is, or loosely stands for, as 初步诊断 does for 诊断."""
    if len(label) > 40:
        return None
    spelled = {fold(heading): heading for heading in headings}
    word = fold(_AROUND_A_LABEL.sub("", label)).translate(_SIMPLIFIED)
    if word in spelled or not loosely:
        return spelled.get(word)
    qualified = _QUALIFIED.fullmatch("主诉" if word == "一诉" else word)
    return spelled.get(qualified[1]) if qualified else None


def outline(text: str, headings: tuple[str, ...]) -> list[Section]:
    """Each place where a heading of the form occurs, with the text that belongs to it."""
    lines = plain_lines(text)
    by_line = _sections_by_line(text, lines, headings)
    # One heading within a sentence, such as 外院。诊断：肺炎, does not make a report running text.
    needed = max(2 * _variety(by_line), 1)
    if needed <= len(headings):
        others = [_sections_by_column(lines, headings), _sections_in_running_text(text, lines, headings)]
        if _variety(best := max(others, key=_variety)) >= needed:
            return best
    if not by_line:
        return []
    missing = tuple(set(headings) - {section.heading for section in by_line})
    preamble = [line for line in lines if line.start < by_line[0].opening.start]
    return _sections_in_running_text(text, preamble, missing, fewest=(1, 1)) + by_line


def _variety(sections: list[Section]) -> int:
    return len({section.heading for section in sections})


def _label_and_value(line: Line) -> tuple[str, str]:
    if line.text.startswith("|") and (cells := table_cells(line.text)):
        cells = cells[1:] if cells[0].isdigit() else cells
        return cells[0].rstrip(":："), "\n".join(filter(None, cells[1:]))
    return split_label(line.text) or (line.text, "")


def _depth(text: str, line: Line) -> tuple[int, int, bool]:
    """Greater for a line that is laid out as lying within another."""
    written = text[line.start : line.end].lstrip()
    hashes = len(written) - len(written.lstrip("#"))
    return hashes or (7 if written.startswith("**") else 8), line.indent, line.listed


def _sections_by_line(text: str, lines: list[Line], headings: tuple[str, ...]) -> list[Section]:
    labelled = [_label_and_value(line) for line in lines]
    exact = [heading_of(label, headings, loosely=False) for label, _ in labelled]
    shallowest: dict[str | None, tuple[int, int, bool]] = {}
    for line, heading in zip(lines, exact, strict=True):
        shallowest[heading] = min(shallowest.get(heading, (9, 0, False)), _depth(text, line))
    last_heading = max((index for index, heading in enumerate(exact) if heading), default=0)
    sections: list[Section] = []
    current: Section | None = None
    for index, (line, (label, value)) in enumerate(zip(lines, labelled, strict=True)):
        depth = _depth(text, line)
        heading = exact[index] or heading_of(label, headings)
        stands_in = not exact[index] and (heading in shallowest or (current and current.heading == heading))
        nested = current and depth > current.depth and depth > shallowest.get(heading, depth)
        if heading and not stands_in and not nested:
            current = Section(heading, line, depth, line.end, [value] if value else [])
            sections.append(current)
        elif current and _belongs(text, line, current, is_last=index > last_heading):
            written = strip_emphasis(text[line.start : line.end]).rstrip().removesuffix("```")
            current.texts += ["", written] if line.after_gap and current.texts else [written]
            current.end = line.end
        else:
            current = None
    return sections


def _belongs(text: str, line: Line, section: Section, is_last: bool) -> bool:
    """Whether a line goes on with a section, rather than being another heading or a closing remark."""
    label, _ = _label_and_value(line)
    is_label = _LABEL.fullmatch(label) is not None and (label != line.text or line.heading)
    if section.opening.text.startswith("|") or line.text.strip(",") in ("}", "]"):
        return False
    if is_bracketed_remark(line.text) and section.texts:
        return False
    if line.indent > section.opening.indent + 1 or (line.listed and not section.opening.listed):
        return not (is_label and _is_aside(label) and line.after_gap)
    if is_label:
        return _is_subheading(label, _depth(text, line), line, section)
    if is_last and section.texts and _SIGN_OFF.search(line.text):
        return False
    if not (is_last and line.after_gap) or line.listed:
        return True
    if not section.texts:
        return not _SIGN_OFF.search(line.text)
    is_closed = len(section.texts) == 1 and (section.texts[0].endswith("”") or is_unfilled(section.texts[0]))
    is_ruled_off = bool(text[section.end : line.start].strip())
    return not (is_closed or is_ruled_off or ("建议" not in section.heading and _COMMENT.match(line.text)))


def _is_aside(label: str) -> bool:
    return is_remark_label(label) or _NOT_ON_THE_FORM.fullmatch(label) is not None


def _is_subheading(label: str, depth: tuple[int, int, bool], line: Line, section: Section) -> bool:
    if _is_aside(label):
        return False
    if depth > section.depth or label.endswith(section.heading):
        return True
    if not section.texts:
        return depth[0] > 6 and not (line.after_gap and _RECORD_PART.fullmatch(label))
    first = split_label(section.texts[0][:60].strip())
    if first and _LABEL.fullmatch(first[0]) and depth[0] > 6:
        return True
    return not (line.after_gap or line.heading or _RECORD_PART.fullmatch(label))


def _sections_by_column(lines: list[Line], headings: tuple[str, ...]) -> list[Section]:
    """A table whose first row holds the headings."""
    for line, below in pairwise(lines):
        names = [heading_of(cell, headings) for cell in table_cells(line.text) or ()]
        cells = table_cells(below.text)
        if cells and len(set(names) - {None}) > 1:
            return [
                Section(name, line, (0, 0, False), below.end, [cell])
                for name, cell in zip(names, cells, strict=False)
                if name
            ]
    return []


def _sections_in_running_text(
    text: str, lines: list[Line], headings: tuple[str, ...], fewest: tuple[int, int] = (2, 3)
) -> list[Section]:
    """Headings within lines: 主诉：…。现病史：…, or in sentences: 主诉为…。现病史方面，…

    Each way counts only if it finds the `fewest` headings, since prose may just speak of a heading.
    """
    if not lines:
        return []
    names = "|".join(map(re.escape, headings)) or "(?!)"
    for mark, needed in zip((_COLON, _VERB), fewest, strict=True):
        pattern = re.compile(rf"(?:(?<!\w)|(?<=\\n)|(?<=[者的]))[\"“*]{{0,2}}({names}){mark}")
        sections: dict[str, Section] = {}
        for line in lines:
            written = text[line.start : line.end]
            firsts = {match[1]: match for match in reversed(list(pattern.finditer(written)))}
            found = sorted(
                (match for name, match in firsts.items() if name not in sections), key=re.Match.start
            )
            for match, end in zip(found, [*map(re.Match.start, found[1:]), len(written)], strict=False):
                value = written[match.end() : end].replace("\\n", "\n").strip().rstrip("，,；;|")
                sections[match[1]] = Section(match[1], line, (0, 0, False), line.end, [value])
        if len(sections) >= needed:
            return list(sections.values())
    return []


def is_unfilled(text: str) -> bool:
    """Whether a section's text only says, in however many clauses, that there is nothing to report."""
    if is_none(text):
        return True
    folded = fold(text.replace("\n", "。"))
    # In 无（患者为儿童） the aside gives the reason, while in （未提及） it is all there is.
    said = _ASIDE.sub("", folded).strip(_MARKS + "。") or _ASIDE.sub(r"\1", folded)
    clauses = [clause for piece in _CLAUSE_BREAK.split(said) if (clause := piece.strip(_MARKS))]
    if len(clauses) == 2 and clauses[1].endswith("不适用") and _says_nothing(clauses[1]):
        return True
    if clauses and _NOT_TOLD.fullmatch(clauses[0]) and _goes_on_to_topics(clauses[1:]):
        return True
    return all(_says_nothing(clause) or _TOPIC.fullmatch(clause) for clause in clauses[:-1]) and all(
        map(_says_nothing, clauses[-1:])
    )


def _goes_on_to_topics(clauses: list[str]) -> bool:
    """After 未提供: what else was not told, and what follows from that."""
    ends_as_a_list = (
        bool(clauses) and _END_OF_TOPICS.search(clauses[-1]) and not _FINDING.search("，".join(clauses))
    )
    return bool(ends_as_a_list) or all(_FURTHER_TOPIC.match(one) or _says_nothing(one) for one in clauses)


def _says_nothing(clause: str) -> bool:
    return any(form.fullmatch(clause) for form in (_ONLY_FILLER, _NOT_TOLD, _TOPIC_NOT_TOLD)) or is_none(
        clause
    )
