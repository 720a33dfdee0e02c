"""A kind of answer that medbench does not have: a dose."""

import re

from medbench.kinds.base import Reading, SetKind

MILLIGRAMS = {"g": 1000, "mg": 1}


class Dose(SetKind):
    id = "dose"
    metrics = ("accuracy",)
    gives_partial_credit = False

    def parse(self, text, question):
        found = re.search(r"(\d+(?:\.\d+)?) ?(mg|g)", text)
        return found and Reading(frozenset([f"{float(found[1]) * MILLIGRAMS[found[2]]:g}"]), found[0], "dose")

    def guess(self, question, random):
        return f"{random.choice([100, 250, 500])} mg"
