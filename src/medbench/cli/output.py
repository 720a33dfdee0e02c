"""Results go to stdout, and all else to stderr."""

import json
import sys

from medbench.reports.table import one_line


def tell(level: str, message: str) -> None:
    print(f"{level}: {one_line(message)}", file=sys.stderr)


def print_json(value: object) -> None:
    # Escaped to ASCII, it is the same JSON whatever the console's encoding.
    print(json.dumps(value, indent=2))
