"""The replay against values from the original notebook's own code, run on Theano 1.0.5."""

import numpy as np
import pytest

from vaelib import datasets, elbo, original
from vaelib.evaluation import exact_log_likelihood

COSTS = {
    1: 2.0668834927787834,
    2: 1.9446520830856293,
    3: 2.737371374964081,
    10: 3.3650303245192514,
    50: -0.5475597463426064,
    100: -1.1245806826854252,
}


@pytest.fixture(scope="module")
def replay():
    return original.replay()


@pytest.mark.parametrize(("step", "cost"), COSTS.items())
def test_early_costs_match(replay, step, cost):
    assert replay.costs[step - 1] == pytest.approx(cost, abs=1e-6)


def test_the_first_point_matches(replay):
    assert replay.x.shape == (1000, 2)
    assert replay.x[0] == pytest.approx([0.5488135039273248, -0.0026964008069566532], abs=1e-15)


def test_the_first_weight_starts_from_the_first_draw():
    start = np.random.RandomState(1234).uniform(-1, 1) * np.sqrt(6 / (2 + 10))
    moved = original.replay(epochs=1).vae.params["encoder.0.W"][0, 0]
    # Whatever the gradient, Adagrad's first step has the size of its rate.
    assert abs(moved - start) == pytest.approx(0.1, abs=1e-6)


def test_a_short_replay_is_the_start_of_the_long_one(replay):
    assert replay.costs.shape == (5000,)
    np.testing.assert_allclose(original.replay(epochs=20).costs, replay.costs[:20], atol=1e-9)


def test_weight_decay_shrinks_the_weights_and_is_no_part_of_the_cost():
    plain, decayed = (original.replay(epochs=20, weight_decay=decay) for decay in (0, 1))
    assert decayed.costs[0] == plain.costs[0]
    norms = [sum(np.sum(w**2) for w in run.vae.params.values()) for run in (plain, decayed)]
    assert norms[1] < norms[0] / 2


@pytest.mark.parametrize(("name", "value"), [("epochs", 0), ("epochs", 2.5), ("weight_decay", -1)])
def test_bad_settings_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        original.replay(**{name: value})


# Training amplifies rounding errors, so from here on processors agree only roughly.


def test_the_first_weight_ends_where_the_originals_did(replay):
    assert replay.vae.params["encoder.0.W"][0, 0] == pytest.approx(-0.5191159334680426, abs=2e-3)


def test_the_final_cost_matches_and_beats_what_any_bound_could(replay):
    reported = -replay.costs[-100:].mean()
    assert reported == pytest.approx(2.47, abs=0.1)
    assert reported > datasets.true_log_density("semicircle", replay.x).mean() + 0.5


@pytest.mark.parametrize(
    ("points", "distance"), [("x", 0.023), ("projected", 0.007), ("generated", 0.011)]
)
def test_the_figures_lie_as_near_to_the_circle(replay, points, distance):
    radii = np.linalg.norm(getattr(replay, points) - 0.5, axis=1)
    assert radii.shape == (1000,)
    assert np.median(abs(radii - 0.5)) == pytest.approx(distance, abs=0.003)


def test_generated_points_crowd_the_tips(replay):
    assert np.mean(abs(replay.generated[:, 0] - 0.5) > 0.4) == pytest.approx(0.52, abs=0.05)


def test_the_trained_model_has_the_same_honest_scores(replay):
    fresh = datasets.semicircle(2000, seed=1)
    assert exact_log_likelihood(replay.vae, fresh).mean() == pytest.approx(1.33, abs=0.08)
    assert elbo(replay.vae, replay.x).mean() == pytest.approx(-7.1, abs=2.5)
