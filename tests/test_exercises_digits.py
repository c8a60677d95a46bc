"""The digit exercises accept right answers that look nothing like the worked solutions."""

import numpy as np
import pytest
from scipy import stats

from vaelib import datasets, exercises


def fill_in_place(x, known, reconstruct, rounds):
    for _ in range(rounds):
        x[~known] = reconstruct(x)[~known]
    return x


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("toss_coins", lambda grey, rng: rng.binomial(1, grey)),
        ("toss_coins", lambda grey, rng: rng.uniform(size=grey.shape) > 1 - grey),
        ("toss_coins", lambda grey, rng: datasets.binarise(grey, seed=rng)),
        ("coin_score", lambda x, p: stats.bernoulli.logpmf(x, p).sum(axis=1)),
        ("coin_score", lambda x, p: np.log(np.where(x, p, 1 - p)).sum(axis=-1)),
        ("fill_in", fill_in_place),
    ],
)
def test_another_formulation_is_right(name, answer):
    assert exercises.mark(exercises.catalogue()[name], answer, seed=0).status == "right"
