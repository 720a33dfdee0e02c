"""The kinds of statement that a reply makes about names, and which of them decide."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum, auto

REVISES = re.compile(
    r"最终的?(?:答案|结[果论]|选择?|推荐|建议|[分归]类|类[别型]|标[签准]|科室|归一化|确定|判[断定]|[:：])|更正|修正|改为"
    r"|重新考虑|^(?:不对|等等)[，,。！]|\bfinal\b|\bcorrection\b|^wait\b",
    re.I,
)


class Strength(IntEnum):
    CONDITIONAL = auto()
    """如果加重，建议去急诊科"""
    CHOSEN = auto()
    """建议去骨科"""
    LISTED = auto()
    """A name that heads a list item or a remark."""
    CONCLUDED = auto()
    """因此建议去骨科"""
    ALONE = auto()
    """Names on lines of their own."""
    ANNOUNCED = auto()
    """推荐科室：骨科"""
    REVISED = auto()
    """最终答案：骨科"""


@dataclass(frozen=True, slots=True)
class Statement:
    strength: Strength
    items: tuple[str, ...]
    start: int
    end: int
    denied: tuple[str, ...] = ()
    continues: bool = False
    """It adds to the statement before it."""


def decisive(statements: list[Statement]) -> list[Statement]:
    """The strongest statements. Several add up, but a conclusion or a revision replaces those before."""
    last_denial = {item: place for place, statement in enumerate(statements) for item in statement.denied}
    used: list[Statement] = []
    for place, statement in enumerate(statements):
        if statement.strength <= Strength.CONCLUDED:
            standing = tuple(item for item in statement.items if last_denial.get(item, -1) < place)
            if not standing:
                continue
            statement = replace(statement, items=standing)
        strongest = used[0].strength if used else 0
        replaces = statement.strength in (Strength.CONCLUDED, Strength.REVISED) and not statement.continues
        if statement.strength > strongest or (statement.strength == strongest and replaces):
            used = [statement]
        elif statement.strength == strongest or (statement.continues and strongest <= Strength.CONCLUDED):
            used.append(statement)
    return used
