import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.extraction.literals import MAX_DEPTH, find_literals, parse_literal, strings_in

SCALARS = st.none() | st.booleans() | st.integers(-(10**18), 10**18) | st.floats(-1e9, 1e9) | st.text()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)
CONTAINERS = st.lists(VALUES, max_size=3) | st.dictionaries(st.text(), VALUES, max_size=3)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": [1, 2.5, null, true]}', {"a": [1, 2.5, None, True]}),
        ("{'a': None, 'b': False}", {"a": None, "b": False}),
        ('["a", "b",]', ["a", "b"]),
        ("{'a'：'x'， 'b'：'y'}", {"a": "x", "b": "y"}),
        ("{“a”: “x”, ‘b’: ‘y’}", {"a": "x", "b": "y"}),
        ("{体温: 37, 血压: 120/80}", {"体温": 37, "血压": "120/80"}),
        ("{\n体温: 37\n脉搏: 70\n}", {"体温": 37, "脉搏": 70}),
        ('{"a": "x"\n"b": "y"}', {"a": "x", "b": "y"}),
        ('[{"a": 1} {"a": 2}]', [{"a": 1}, {"a": 2}]),
        ("{'征': 'Murphy's sign'}", {"征": "Murphy's sign"}),
        ('{"a": "行"阑尾切除术"，恢复好"}', {"a": '行"阑尾切除术"，恢复好'}),
        ('{"a": 1, // 注释\n"b": 2 # 注释\n}', {"a": 1, "b": 2}),
        ("{'a': +, 'b': -, 'c': 007}", {"a": "+", "b": "-", "c": "007"}),
        ("[('a', 'b'), ('c', 'd')]", [["a", "b"], ["c", "d"]]),
        ("{'内科', '外科'}", ["内科", "外科"]),
        ('["\\u80c3\\ud840\\udc00", "\\d"]', ["胃𠀀", "\\d"]),
        ("[len('a')]", ["len('a')"]),
        ("见 [1]", None),
        ("[1] 见", None),
    ],
)
def test_parse(text, value):
    assert parse_literal(text) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": "x", "b": "半', {"a": "x", "b": "半"}),
        ('{"a": "x", "b":', {"a": "x"}),
        ('{"a": "x", "b', {"a": "x"}),
        ('[{"a": 1}\n以上是结果。', [{"a": 1}]),
        ('```json\n{"a": 1,\n```', {"a": 1}),
    ],
)
def test_what_came_before_a_cut_is_kept(text, value):
    assert [(found.value, found.closed) for found in find_literals(text)] == [(value, False)]


def test_literals_are_found_with_their_place():
    text = '见[注 结果：\n```json\n{"a": 1}\n```\n又 [2]'
    assert [text[found.start : found.end] for found in find_literals(text) if found.closed] == [
        '{"a": 1}',
        "[2]",
    ]


def test_depth_is_bounded():
    first = find_literals("[" * 10_000)[0]
    assert (first.end, first.closed) == (MAX_DEPTH, False)


def test_strings_in():
    assert strings_in({"a": ["x", None, 0], "b": {"c": 1.5}}) == ["x", "0", "1.5"]


@given(CONTAINERS)
def test_faultless_literals_read_as_written(value):
    for text in (json.dumps(value), json.dumps(value, ensure_ascii=False, indent=2), repr(value)):
        assert parse_literal(text) == value


@given(st.text("[]{}()'\"“”,:，：\\/*#`\n a1\ud800"))
def test_literals_never_overlap(text):
    edges = [edge for found in find_literals(text) for edge in (found.start, found.end)]
    assert edges == sorted(edges)
    assert all(edge <= len(text) for edge in edges)
