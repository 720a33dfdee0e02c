"""How often the option reader agrees with labelled readings of free-text replies.

Each line of the file has `question`, `options`, `reply` and `chosen`: the one letter that the reply
commits to, or null for none or several. A letter is falsely assigned when the reader gives one letter
and the label is another or null.
"""

import argparse
import json
from pathlib import Path

import medbench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choices", type=Path, help="the path of choices.jsonl")
    parser.add_argument("--lines", choices=["all", "odd", "even"], default="all", help="counted from 1")
    arguments = parser.parse_args()

    with arguments.choices.open(encoding="utf-8") as file:
        rows = [(number, json.loads(line)) for number, line in enumerate(file, 1) if line.strip()]
    rows = rows[{"all": slice(None), "odd": slice(0, None, 2), "even": slice(1, None, 2)}[arguments.lines]]
    agreed = false = 0
    for number, row in rows:
        read = medbench.score_reply(
            "Med-Exam", row["question"], "A", row["reply"], options=row["options"]
        ).read
        letter = read[0] if len(read) == 1 else None
        if letter == row["chosen"]:
            agreed += 1
        else:
            false += letter is not None
            print(f"line {number}: read {letter}, labelled {row['chosen']}")
    print(f"agreement: {agreed}/{len(rows)} = {agreed / len(rows):.1%}")
    print(f"falsely assigned: {false}/{len(rows)} = {false / len(rows):.1%}")


if __name__ == "__main__":
    main()
