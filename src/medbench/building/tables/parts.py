"""Gold that is spread over columns, and perhaps over rows, as one JSON value."""

from collections.abc import Callable, Mapping, Sequence

from medbench.building.tables.cells import Doubtful, Row, RowFault, sure_text, text_of
from medbench.building.tables.headers import ENTITY, ENTITY_TYPE, FIELD, VALUE
from medbench.building.tables.lists import as_value
from medbench.catalog import Kind
from medbench.question import Question
from medbench.readers.entities import read_entities
from medbench.readers.faults import CORRECTION, FAULT_TYPE
from medbench.readers.structured.values import split_values, without_none

Parts = dict[str, str]
_NOTHING = "无"


def takes_a_row_each(kind: Kind, parts: Mapping[str, object]) -> bool:
    """Whether a row holds one triple, event, entity, field or error: a question may take several rows."""
    return bool(parts) and (
        kind in (Kind.TRIPLES, Kind.EVENTS, Kind.FAULTS) or ENTITY in parts or VALUE in parts
    )


def gold_of(rows: Sequence[Row], columns: Mapping[str, list[int]], kind: Kind) -> object:
    """None if every cell is blank: such a row may simply not be labelled yet."""
    records = [
        {
            part: "\n".join(filter(None, (_text(row.at(one), kind) for one in found)))
            for part, found in columns.items()
        }
        for row in rows
    ]
    filled = [record for record in records if any(record.values())]
    return _BUILDERS[kind](filled) if filled else None


def _text(cell: object, kind: Kind) -> str:
    # A date is an ordinary value for a field of a report.
    if kind is Kind.FIELDS and isinstance(cell, Doubtful) and cell.is_date:
        return text_of(cell)
    if kind is Kind.SECTIONS and isinstance(listed := as_value(cell), list):
        return "；".join(map(text_of, listed))
    return sure_text(cell)


def _stated(records: list[Parts]) -> list[Parts]:
    return [record for record in records if without_none(list(record.values()))]


def _entities(records: list[Parts]) -> object:
    by_type: dict[str, list[str]] = {}
    for record in _stated(records):
        typed = {record[ENTITY_TYPE]: record[ENTITY]} if ENTITY in record else record
        for entity_type, text in typed.items():
            if names := split_values(text):
                if not read_entities({entity_type: names}, Question("", Kind.ENTITIES)):
                    raise RowFault(f"{entity_type!r} is not one of the nine entity types")
                by_type.setdefault(entity_type, []).extend(names)
    return by_type or _NOTHING


def _triples(records: list[Parts]) -> object:
    """Cells of several lines hold a triple a line, and a cell of one line serves them all."""
    triples = []
    for record in _stated(records):
        lines = {part: [line for line in text.split("\n") if line.strip()] for part, text in record.items()}
        count = max(map(len, lines.values()))
        for part, found in lines.items():
            if len(found) not in (1, count):
                raise RowFault(f"{part} has {len(found)} entries for {count} triples")
        triples += [
            {part: found[at % len(found)].strip() for part, found in lines.items()} for at in range(count)
        ]
    return triples or _NOTHING


def _events(records: list[Parts]) -> object:
    events = []
    for record in _stated(records):
        if not record.get("主体词") or "\n" in record["主体词"]:
            raise RowFault("an event needs one 主体词; give each event its own row")
        listed = {part: split_values(record.get(part, "")) for part in ("描述词", "解剖部位")}
        events.append({"主体词": record["主体词"], "发生状态": record.get("发生状态", ""), **listed})
    return events or _NOTHING


def _fields(records: list[Parts]) -> object:
    if records[0].keys() != {FIELD, VALUE}:
        # A blank cell is still asked for, or the prompt would tell which fields the record has.
        return (
            {name: value or "未知" for name, value in records[0].items()} if any(records[0].values()) else {}
        )
    fields: Parts = {}
    for record in records:
        if not record[FIELD] or fields.setdefault(record[FIELD], record[VALUE]) != record[VALUE]:
            raise RowFault(f"the value {record[VALUE][:40]!r} has no field, or its field has another value")
    return fields


def _faults(records: list[Parts]) -> object:
    corrections: dict[str, list[str]] = {}
    for record in _stated(records):
        if not record.get(FAULT_TYPE):
            raise RowFault(f"a correction has no {FAULT_TYPE}")
        for name in split_values(record[FAULT_TYPE]):
            # A type with nothing said of it would read as ruled out.
            corrections.setdefault(name, []).append(record.get(CORRECTION) or name)
    return {name: "；".join(texts) for name, texts in corrections.items()} or _NOTHING


_BUILDERS: dict[Kind, Callable[[list[Parts]], object]] = {
    Kind.ENTITIES: _entities,
    Kind.TRIPLES: _triples,
    Kind.EVENTS: _events,
    Kind.FIELDS: _fields,
    Kind.SECTIONS: lambda records: records[0],
    Kind.PROGNOSIS: lambda records: records[0],
    Kind.FAULTS: _faults,
}
