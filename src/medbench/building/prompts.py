"""A prompt is an instruction, a blank line, and the question."""

from collections.abc import Sequence
from random import Random
from string import ascii_uppercase

from medbench.building.drafts import Draft
from medbench.catalog import Dataset
from medbench.kinds import KINDS

_LEAD_INS = (
    "请按下面的要求作答。",
    "请读完下面的内容，再照其中的要求回答。",
    "下面是一项医学任务，请依照说明完成。",
)
"""For a prompt whose own instruction cannot be told from its question."""


def compose(dataset: Dataset, draft: Draft) -> str:
    if draft.is_whole_prompt:
        return draft.text
    kind = KINDS[dataset.kind]
    # A name that holds the usual separator needs another.
    separator = "；" if any("、" in name for name in draft.candidates) else "、"
    body = kind.template.format(
        text=draft.text,
        options="\n".join(lettered(draft.options)),
        listed=separator.join(draft.candidates),
        lines="\n".join(draft.candidates),
    )
    return f"{kind.instruction_for(dataset, draft.answer)}\n\n{body}"


def lettered(options: Sequence[str]) -> list[str]:
    return [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options, strict=False)]


def with_random_instruction(prompt: str, dataset: Dataset | None, random: Random) -> tuple[str, bool]:
    """The prompt under an equivalent instruction, and whether the instruction that it had was ours."""
    ours = KINDS[dataset.kind].instructions(dataset) if dataset else []
    for family in (*ours, _LEAD_INS):
        for instruction in family:
            if prompt.startswith(f"{instruction}\n\n"):
                return random.choice(family) + prompt.removeprefix(instruction), family is not _LEAD_INS
    return f"{random.choice(_LEAD_INS)}\n\n{prompt}", False
