"""A prompt is an instruction, a blank line, and the question."""

from collections.abc import Sequence
from random import Random
from string import ascii_uppercase

from medbench.building.drafts import Draft
from medbench.building.instructions import LEAD_INS, instructions_for
from medbench.catalog import Dataset, Kind

_BODIES = {
    Kind.OPTION: "{text}\n{options}\n\n答案：",
    Kind.OPTIONS: "{text}\n{options}\n\n答案：",
    Kind.LABEL: "候选类别：{listed}。\n\n文字：{text}\n\n类别：",
    Kind.DEPARTMENTS: "候选科室：{listed}。\n\n来诊者：{text}\n\n推荐科室：",
    Kind.TERMS: "诊断：{text}\n\n候选标准词：\n{lines}\n\n标准名称：",
    Kind.ENTITIES: "句子：{text}\n\n实体：",
    Kind.TRIPLES: "句子：{text}\n\n关系：",
    Kind.EVENTS: "病历片段：{text}\n\n事件：",
    Kind.FIELDS: "字段：{listed}\n\n记录：{text}\n\n结果：",
    Kind.SECTIONS: "对话：\n{text}\n\n病历：",
    Kind.PROGNOSIS: "候选结局：{listed}。\n\n病例：{text}\n\n答案：",
    Kind.FAULTS: "候选错误类型：{listed}。\n\n报告：{text}\n\n答案：",
    Kind.TEXT: "{text}",
}


def compose(dataset: Dataset, draft: Draft, has_several_right: bool = False) -> str:
    if draft.is_whole_prompt:
        return draft.text
    # A name that holds the usual separator needs another.
    separator = "；" if any("、" in name for name in draft.candidates) else "、"
    body = _BODIES[dataset.kind].format(
        text=draft.text,
        options="\n".join(lettered(draft.options)),
        listed=separator.join(draft.candidates),
        lines="\n".join(draft.candidates),
    )
    return f"{instructions_for(dataset, has_several_right)[0]}\n\n{body}"


def lettered(options: Sequence[str]) -> list[str]:
    return [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options, strict=False)]


def letters_answer(letters: Sequence[str]) -> str:
    return f"<{', '.join(sorted(letters))}>"


def with_random_instruction(prompt: str, dataset: Dataset | None, random: Random) -> tuple[str, bool]:
    """The prompt under an equivalent instruction, and whether the instruction that it had was ours."""
    ours = [instructions_for(dataset), instructions_for(dataset, has_several_right=True)] if dataset else []
    for family in (*ours, LEAD_INS):
        for instruction in family:
            if prompt.startswith(f"{instruction}\n\n"):
                return random.choice(family) + prompt.removeprefix(instruction), family is not LEAD_INS
    return f"{random.choice(LEAD_INS)}\n\n{prompt}", False
