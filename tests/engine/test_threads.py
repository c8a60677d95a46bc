"""Helper threads change nothing but the time."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from random_graphs import share_everything
from threadpoolctl import threadpool_info, threadpool_limits

from vaelib import VAE, elbo, fit
from vaelib.engine import Step, symbol
from vaelib.engine.compiler import crew, plan
from vaelib.engine.cpu import CpuLoop


def train(batch=37, **options):
    vae = VAE(21, 3, (45,), seed=0, **options)
    x = np.random.default_rng(0).random((2 * batch + 5, 21))
    fit(vae, x, epochs=2, batch_size=batch, learning_rate=1e-3, starts=1, seed=0)
    return np.r_[vae.reconstruct(x).ravel(), elbo(vae, x, samples=2)]


@pytest.fixture
def runs(monkeypatch):
    """The number of threads in each run that had helpers."""
    counts, at_work = [], crew.at_work
    monkeypatch.setattr(crew, "at_work", lambda boxes: counts.append(len(boxes)) or at_work(boxes))
    return counts


@pytest.mark.parametrize(("threads", "batch"), [(2, 700), (3, 1), (8, 37)])
def test_any_number_of_threads_gives_the_very_same_result(monkeypatch, runs, threads, batch):
    expected, before = train(batch), (threading.active_count(), threadpool_info())
    share_everything(monkeypatch.setattr, threads)
    assert np.array_equal(train(batch), expected)
    assert threads in runs
    assert threading.active_count() <= before[0]
    assert threadpool_info() == before[1]


def test_a_limit_that_is_set_later_holds(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    if not crew._pools():
        pytest.skip("This BLAS has no thread pool.")
    for limit in (2, 1):
        with threadpool_limits(limit):
            assert crew.size() == limit


def test_without_a_pool_to_ask_the_processors_and_the_variable_decide(monkeypatch):
    monkeypatch.setattr(crew, "_pools", list)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    for asked, expected in [("3", 3), ("64", 4), ("", 4)]:
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
        assert crew.size() == expected


def test_several_threads_may_train_at_once(monkeypatch):
    share_everything(monkeypatch.setattr, 2)
    expected = train()
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(train, [37] * 6))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_while_helpers_work_can_train(monkeypatch):
    share_everything(monkeypatch.setattr, 2)
    with crew.at_work(crew.new_mailboxes()[:2]):
        child = multiprocessing.get_context("fork").Process(target=train, args=[19], daemon=True)
        child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("shape", [(40, 3000), (40, 3, 1000)])
def test_threads_never_add_into_the_same_column(monkeypatch, shape):
    share_everything(monkeypatch.setattr, 2)
    x, values = symbol("x", len(shape), "float32"), np.random.default_rng(0).integers(9, size=shape)
    loop = CpuLoop(Step("float32", {"x": x}, {}, {}, [x.sum(axis=-1)]), {})
    [sums] = loop.run({"x": values}, {}, np.ones(3000, int)).outputs
    assert (sums.reshape(3000, *shape[:-1]) == values.sum(axis=-1)).all()


def test_a_short_run_starts_no_helper_and_does_every_part_itself(monkeypatch, runs):
    expected = train()
    share_everything(monkeypatch.setattr, 3)
    train()
    monkeypatch.setattr(plan, "SMALL_STEP", 1)
    monkeypatch.setattr(plan, "SMALL_RUN", 1e30)
    runs.clear()
    assert np.array_equal(train(), expected) and not runs
