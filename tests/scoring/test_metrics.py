"""Each metric against the library that the field uses for it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_chinese import Rouge

from medbench.extraction.cleaning import uncleaned
from medbench.extraction.tokens import similarity, token_sequences, tokens
from medbench.kinds import KINDS
from medbench.kinds.base import Compared
from medbench.metrics import METRICS
from medbench.metrics.base import Grades
from medbench.question import Question

LABELS = "甲乙丙丁戊"
labels = st.sampled_from(LABELS)
label_pairs = st.lists(st.tuples(st.none() | labels, labels), min_size=1, max_size=30)
set_pairs = st.lists(st.tuples(st.frozensets(labels), st.frozensets(labels, min_size=1)), min_size=1)
texts = st.lists(st.sampled_from([*"发热咳嗽", "ct", "38", ","]), max_size=25).filter(
    lambda tokens: set(tokens) - {","}
)
text_pairs = st.lists(st.tuples(texts, texts), min_size=1, max_size=6)


def score(metric, rows):
    metric = METRICS[metric]
    counts = metric.counts([[one] for one in metric.of_rows(rows, [Grades()] * len(rows))])
    return float(metric.score(counts.sum(axis=0)))


def compared(right, read=(), gold=()):
    return Compared(right, False, [], [], read=frozenset(read), gold=frozenset(gold))


def item_rows(pairs):
    return [compared(set(read) == set(gold), read, gold) for read, gold in pairs]


def text_rows(pairs):
    return [
        KINDS["text"].compare(uncleaned(" ".join(reply)), uncleaned(" ".join(gold)), Question(""))
        for reply, gold in pairs
    ]


@pytest.mark.slow
@given(label_pairs)
def test_accuracy_and_macro_f1_agree_with_scikit_learn(pairs):
    from sklearn.metrics import accuracy_score, f1_score

    rows = item_rows((read or "", gold) for read, gold in pairs)
    read, gold = [read or "?" for read, _ in pairs], [gold for _, gold in pairs]
    assert score("accuracy", rows) == pytest.approx(100 * accuracy_score(gold, read))
    assert score("row_accuracy", rows) == pytest.approx(100 * accuracy_score(gold, read))
    expected = f1_score(gold, read, labels=sorted(set(gold)), average="macro", zero_division=0)
    assert score("macro_f1", rows) == pytest.approx(100 * expected)


@pytest.mark.slow
@given(set_pairs)
def test_micro_f1_agrees_with_scikit_learn(pairs):
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    binary = MultiLabelBinarizer().fit([LABELS])
    read, gold = (binary.transform(side) for side in zip(*pairs, strict=True))
    assert score("micro_f1", item_rows(pairs)) == pytest.approx(100 * f1_score(gold, read, average="micro"))


@pytest.mark.slow
@given(text_pairs)
def test_bleu_agrees_with_sacrebleu(pairs):
    from sacrebleu.metrics import BLEU

    replies, golds = ([" ".join(text) for text in side] for side in zip(*pairs, strict=True))
    expected = BLEU(tokenize="none", effective_order=True).corpus_score(replies, [golds]).score
    assert score("bleu", text_rows(pairs)) == pytest.approx(expected)


@given(text_pairs)
def test_rouge_l_agrees_with_rouge_chinese(pairs):
    replies, golds = ([" ".join(text) for text in side] for side in zip(*pairs, strict=True))
    expected = Rouge(metrics=["rouge-l"]).get_scores(replies, golds, avg=True)["rouge-l"]["f"]
    assert score("rouge_l", text_rows(pairs)) == pytest.approx(100 * expected, abs=1e-5)


def test_hedging_over_labels_earns_no_macro_f1():
    assert score("macro_f1", item_rows([("甲乙", "甲"), ("甲乙", "乙")])) == 0


def test_where_nobody_has_items_saying_none_is_right_and_silence_is_not():
    assert score("micro_f1", [compared(right=True), compared(right=False)]) == 50


written = st.lists(
    st.sampled_from([*"发热，。 \n*|a7\ud800\ue000", "ＣＴ", "ct", "38", "- ", "10⁹"]), max_size=12
).map("".join)


def rouge_l(reply, reference):
    return similarity(*token_sequences(reply, reference))


@given(written, written)
def test_each_token_has_a_character_of_its_own(reply, reference):
    listed, coded = tokens(reply) + tokens(reference), "".join(token_sequences(reply, reference))
    assert len(set(zip(listed, coded, strict=True))) == len(set(listed)) == len(set(coded))


@pytest.mark.parametrize(
    ("reply", "reference", "expected"),
    [
        ("查ＣＴ", "**查** ct", 1),
        ("ct", "ct mri 片", 0.5),
        ("ct", "c t", 0),
        ("。", "好。", 0),
        ("", "好", 0),
    ],
)
def test_rouge_l(reply, reference, expected):
    assert rouge_l(reply, reference) == expected


def test_rouge_l_tells_apart_thousands_of_words():
    words = [f"w{number}" for number in range(3000)]
    assert rouge_l(" ".join(words), " ".join([*words[:1500], *["\ue000"] * 1500])) == 0.5
