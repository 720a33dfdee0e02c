"""Each quick path gives what the general one does."""

import re
import unicodedata
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from reading import reader

from medbench.extraction import markup
from medbench.extraction.echoes import places_in, squeeze
from medbench.extraction.folding import fold_width
from medbench.extraction.patterns import on_demand
from medbench.extraction.plain import plain, plain_text
from medbench.kinds.names import statements
from medbench.kinds.options import offered
from medbench.kinds.options.offered import option_texts, options_of
from medbench.question import Question

NEVER = re.compile("(?!)")
MARKS = [
    "\n",
    "\r",
    "\\n",
    "<br>",
    " ",
    "**",
    "`",
    "#",
    "- ",
    "1. ",
    "一、",
    "①",
    "|",
    "：",
    "？",
    "<b>",
    "</b>",
]


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@given(texts(*"发热，（Ａe=＝\u0301\u0338℃…ｶﾞ\u1100\u1161 。"))
def test_folding_in_steps_is_nfkc(text):
    assert fold_width(text) == unicodedata.normalize("NFKC", text)


@given(texts(*MARKS, "发热", "ct", "選"))
def test_a_text_is_made_plain_alike_with_and_without_its_places(text):
    assert plain_text(text) == plain(text).text
    assert squeeze(text) == "".join(text[place] for place in places_in(text)).replace("：", ":").replace(
        "？", "?"
    )


@given(texts(*MARKS, "发热", "ct", "_", "~~~"))
def test_an_unmarked_line_has_nothing_to_take_off(text):
    with patch.object(markup, "_UNMARKED", NEVER):
        general = markup._plain_lines.__wrapped__(text)
    assert markup.plain_lines(text) == general


@given(texts("\nA. 肝", "\nB. 脾", "\nC. 肾", "\nA 心", "\nB ", "A、", "B、", "(C)", "\n", "题"))
def test_the_last_list_of_options_is_found_without_reading_the_examples(prompt):
    with (
        patch.object(offered, "_last_opening", return_value=0),
        patch.object(offered, "_is_one_list", return_value=False),
    ):
        general = offered.listing_of.__wrapped__(prompt)
    assert offered.listing_of(prompt) == general


@given(st.sampled_from([(), ("A. 脾", "B. 肝"), ("心", "肺")]))
def test_option_texts_are_those_offered(options):
    question = Question("哪个最大？\nA. 肝\nB. 脾", "option", options)
    assert sorted(option_texts(question)) == sorted(options_of(question).values())


@given(st.sampled_from(["Age", "年龄", "Smoking Status"]), texts(*MARKS, "Diet", "、", "。", "不是"))
def test_a_bare_line_of_names_is_read_as_any_reply_is(name, rest):
    question = Question("给这条标准分类。\n可选类别：[Age, Diet, Smoking Status]\n文本：年满十八周岁\n类别：")
    with patch.object(statements, "_BARE_LINE", NEVER):
        general = reader("label")(name + rest, question)
    assert reader("label")(name + rest, question) == general
    assert reader("label")(name, question).rule == "alone"


def test_a_pattern_is_compiled_when_it_is_first_used():
    with patch.object(re, "compile", wraps=re.compile) as compile:
        pattern = on_demand("a+", re.I)
        assert not compile.called
        assert [pattern.findall("Aa b a"), pattern.findall("b")] == [["Aa", "a"], []]
        assert compile.call_count == 1
