import re
from pathlib import Path

import medbench

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5 matches them wrongly, and would misread replies without a word."""
    assert POSSESSIVE_GROUP.search("(?:ab)*+") and not POSSESSIVE_GROUP.search("(?>(?:ab)*)")
    sources = Path(medbench.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if POSSESSIVE_GROUP.search(path.read_text("utf-8"))] == []
