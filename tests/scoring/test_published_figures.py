import csv

import numpy as np
import pytest

import medbench
from medbench.catalog import DIMENSIONS
from medbench.scoring.rollup import mean_of_dimensions


@pytest.mark.parametrize(
    ("replies", "dataset", "metric", "low", "high"),
    [
        ("pharmacist-deepseek", "Med-Exam", "accuracy", 86, 88),
        ("pulse-gpt-4", "MedHG", "micro_f1", 64, 66),
        ("pulse-chatglm3", "MedHG", "micro_f1", 0, 11),
        ("pulse-chatglm3", "MedHG", "accuracy", 0, 0),
        ("promptcblue-qwen2.5-7b", "MedDG", "rouge_l", 10.96, 11.56),
    ],
)
def test_real_replies_get_their_authors_figure(real_data, replies, dataset, metric, low, high):
    folder = real_data / "replies" / replies
    scores = medbench.score(folder / "suite", folder / "answers", datasets=[dataset])
    assert low <= scores.datasets[dataset].metrics[metric] <= high


def test_published_dimension_scores_roll_up_to_the_published_overall(real_data):
    with (real_data / "leaderboard" / "dimension_scores.csv").open(encoding="utf-8") as file:
        entries = list(csv.DictReader(file))
    assert len(entries) == 18
    for entry in entries:
        dimensions = np.array([float(entry[id]) for id in DIMENSIONS if id in entry])
        overall = mean_of_dimensions(dimensions, entry["edition"][:2])
        assert overall == pytest.approx(float(entry["overall"]), abs=0.1), entry["model"]
