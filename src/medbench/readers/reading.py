"""What a reader returns."""

from typing import Generic, TypeAlias, TypeVar

import msgspec

Item: TypeAlias = str | tuple["Item", ...]
"""One folded thing to be compared: a letter, a name, or a tuple such as (type, entity)."""

Items: TypeAlias = frozenset[Item]

Sections: TypeAlias = dict[str, str]
"""Text by heading, empty sections left out. Plain text is one section with the heading ""."""

T_co = TypeVar("T_co", covariant=True)


class Reading(msgspec.Struct, Generic[T_co], frozen=True):
    value: T_co
    evidence: str
    """The piece of the reply that the value rests on."""
