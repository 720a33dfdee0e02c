"""What an xlsx cell shows, where that means something else than its value: 5% is not 0.05, 10⁹ not 109.

Calamine gives values alone, so the formats are read here.
"""

import re
import zipfile
from collections.abc import Iterator
from fractions import Fraction
from xml.etree.ElementTree import Element, iterparse

from medbench.building.tables.cells import Doubtful, text_of
from medbench.errors import InputError

RETYPE = "format the cell as text and type it again"
MOST_CELLS = 50_000_000
"""Calamine lays out the whole rectangle, so one stray cell far away would take all memory."""

_BUILT_IN = {"9": "0%", "10": "0.00%", "12": "# ?/?", "13": "# ??/??"}
_LITERAL = r'"[^"]*"|\\.'
_NUMBER_FORMAT = re.compile(
    rf"(?P<before>(?:{_LITERAL})*)(?P<digits>General|[#0?][#0?,./ ]*)(?P<percent>%?)"
    rf"(?P<after>(?:{_LITERAL}|[^\x00-\x7f]| )*)"
)
_COLOUR_OR_PADDING = re.compile(r"\[[^\]]*\]|[_*].")
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")


class XlsxDisplay:
    def __init__(self, archive: zipfile.ZipFile, where: str) -> None:
        self._archive, self._where = archive, where
        targets = {
            link.get("Id"): link.get("Target", "")
            for link in self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        }
        self._parts = {
            sheet.get("name"): targets[link]
            for sheet in self._elements("xl/workbook.xml", "sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        codes = _BUILT_IN | {
            one.get("numFmtId", ""): one.get("formatCode", "")
            for one in self._elements("xl/styles.xml", "numFmt")
        }
        self._formats = {
            str(number): codes.get(style.get("numFmtId", ""))
            for styles in self._elements("xl/styles.xml", "cellXfs")
            for number, style in enumerate(styles)
        }
        strings = enumerate(self._elements("xl/sharedStrings.xml", "si"))
        self._raised = {str(number): text for number, one in strings if (text := _with_superscripts(one))}

    def cells(self, sheet: str) -> dict[tuple[int, int], object]:
        """By row and column, from 0."""
        target = self._parts[sheet]
        found, row, height, width = {}, -1, 0, 0
        for line in self._elements(target[1:] if target.startswith("/") else f"xl/{target}", "row"):
            row, column = int(line.get("r", row + 2)) - 1, -1
            for cell in line:
                column = _column(cell.get("r", ""), column + 1)
                if len(cell):
                    height, width = max(height, row + 1), max(width, column + 1)
                    if shown := self._shown(cell):
                        found[row, column] = shown
        if height * width > MOST_CELLS:
            raise InputError(
                f"{self._where}: sheet {sheet} spans {height:,} rows by {width:,} columns, "
                f"over the limit of {MOST_CELLS:,} cells; delete what lies outside the table"
            )
        return found

    def _shown(self, cell: Element) -> object:
        kind, value = cell.get("t", "n"), cell.findtext("{*}v")
        if kind == "s":
            return self._raised.get(value or "")
        if kind == "inlineStr":
            return _with_superscripts(cell)
        if kind == "e":
            return Doubtful(value or "#N/A", f"a cell holds the error {value}; {RETYPE}")
        if kind == "n" and not value and (formula := cell.findtext("{*}f")):
            return Doubtful(f"={formula}", "a formula has no value yet; open the workbook and save it again")
        code = self._formats.get(cell.get("s", "0"))
        return formatted(float(value), code) if kind == "n" and value and code else None

    def _elements(self, part: str, tag: str) -> Iterator[Element]:
        if part in self._archive.namelist():
            with self._archive.open(part) as file:
                for _, element in iterparse(file):
                    if element.tag.rpartition("}")[2] == tag:
                        yield element
                        element.clear()


def formatted(number: float, code: str) -> str | None:
    """With its percent sign, fraction, unit or leading zeros, but never rounded. None for other formats."""
    found = _NUMBER_FORMAT.fullmatch(_COLOUR_OR_PADDING.sub("", code.partition(";")[0]))
    if not found:
        return None
    digits = found["digits"].strip()
    text = text_of(number * 100 if found["percent"] else number)
    if "/" in digits:
        fraction = Fraction(number).limit_denominator(1000)
        text = str(fraction) if abs(fraction - number) < 1e-9 else text
    elif set(digits) == {"0"}:
        text = text.zfill(len(digits))
    return re.sub(r'["\\]', "", f"{found['before']}{text}{found['percent']}{found['after']}").strip()


def _with_superscripts(string: Element) -> str | None:
    runs = [
        (run.findtext("{*}t", ""), run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None)
        for run in string.iterfind(".//{*}r")
    ]
    if not any(is_raised for _, is_raised in runs):
        return None
    whole = "".join(text.translate(_RAISED) if is_raised else text for text, is_raised in runs)
    return whole.replace("_x000D_", "")


def _column(address: str, default: int) -> int:
    found = _ADDRESS.fullmatch(address)
    if not found:
        return default
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(found[1][::-1])) - 1
