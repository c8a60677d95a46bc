"""The problems and their hidden tests, without nbgrader."""

import re

import nbformat
import numpy as np
import pytest
from scipy import optimize, stats

from homework import HERE
from homework.keys import NoMarks, set1, set2, set3
from vaelib.engine import T
from vaelib.exercises import catalogue

pytestmark = pytest.mark.homework
KEYS = [set1.KEY, set2.KEY, set3.KEY]
PROBLEMS = {name: key for key in KEYS for name in key.problems}


class OtherStyles:
    """Right answers by other routes: loops, matrices, SciPy's densities and optimisers."""

    def diagonal_gap(W, sd):
        P = np.eye(len(W)) + np.einsum("if,jf->ij", W, W) / sd / sd

        def kl(log_v):
            return (np.diag(P) @ np.exp(log_v) - len(P) - sum(log_v) - np.log(np.linalg.det(P))) / 2

        return optimize.minimize(kl, np.zeros(len(P))).fun

    def count_log_pmf(x, log_m, log_r):
        r, p = T.exp(log_r), T.sigmoid(log_m - log_r)
        log_beta = T.gammaln(x + 1) + T.gammaln(r) - T.gammaln(x + r + 1)
        return (x * T.log(p) + r * T.log1p(-p) - log_beta - T.log(x + r)).sum(-1)

    def tilted_sample(mu, log_d, c, eps):
        return mu + eps * T.exp(log_d) + c[:, None] * T.dot(eps, np.array([[0.0, 1], [0, 0]]))

    def tilted_kl(mu, log_d, c):
        a, b = T.exp(log_d[:, 0]) ** 2, T.exp(log_d[:, 1]) ** 2
        return (a + b + c * c + (mu * mu).sum(1) - 2 - T.log(a * b)) / 2

    def count_bound(x, eps, encode, decode):
        q = encode(T.log(1 + x))
        p = decode(OtherStyles.tilted_sample(*q, eps))
        return -OtherStyles.tilted_kl(*q) + OtherStyles.count_log_pmf(x, *p)

    def deblurring_step(x, s, pi, m, v):
        total = sum(
            p * stats.norm.pdf(x, a, np.hypot(s, b**0.5)) for p, a, b in zip(pi, m, v, strict=True)
        )
        new = []
        for p, a, b in zip(pi, m, v, strict=True):
            r = p * stats.norm.pdf(x, a, np.hypot(s, b**0.5)) / total
            B = 1 / (1 / b + 1 / s**2)
            z = B * (a / b + x / s**2)
            mean = np.average(z, weights=r)
            new.append([r.mean(), mean, np.average(z**2 + B, weights=r) - mean**2])
        return np.array(new).T

    def jackknife(log_w):
        def L(row):
            return np.logaddexp.reduce(row) - np.log(len(row))

        return [
            L(w) + (len(w) - 1) * np.mean([L(w) - L(np.delete(w, k)) for k in range(len(w))])
            for w in log_w
        ]

    def carved_log_density(z, accept, draws, n):
        refusal = np.mean(1 - accept(draws))
        tries = [refusal**j * accept(z) for j in range(n - 1)]
        return np.log(stats.norm.pdf(z) * (sum(tries) + refusal ** (n - 1)))

    def either_or_bound(x, eps, q, prior):
        alpha = T.exp(q[0]) / T.exp(q[0]).sum(1)[:, None]
        pi, z = T.exp(prior[0]) / T.exp(prior[0]).sum(), q[1] + eps * T.exp(q[2])

        def bell(d, log_sd):
            return T.exp(-(d**2) / 2 / T.exp(2 * log_sd) - log_sd)

        p = (pi * bell(z[:, :, None] - prior[1], prior[2])).sum(2)
        own = (alpha[:, :, None] * bell(z[:, None, :] - q[1][:, :, None], q[2][:, :, None])).sum(1)
        return (alpha * (set2.KEY.solutions.instrument(x, z) + T.log(p / own))).sum(1)

    def hearsay_bound(b, logits, told, C):
        q = T.exp(logits) / T.exp(logits).sum(1)[:, None]
        return (q * (b + T.log(T.as_tensor_variable(C).T[T.argmax(told, axis=1)] / q))).sum(1)

    def mirrored_gradient(f, phi, u):
        noise = np.log(u / (1 - u))
        return np.einsum("r,rb->rb", f(noise < phi) - f(-noise < phi), 0.5 - u)

    def round_to_levels(h, levels):
        whole = (T.tanh(h) + 1) * (levels - 1) / 2
        whole = whole - set3.KEY.solutions.stop_gradient(whole - T.floor(whole + 0.5))
        return 2 * whole / (levels - 1) - 1

    def hiding_loss(x, hidden, predict):
        p = T.sigmoid(predict(T.switch(hidden, 0, T.switch(x, 1.0, -1.0))))
        return -x.shape[1] * (hidden * T.log(T.switch(x, p, 1 - p))).sum(1) / hidden.sum(1)

    def reveal_step(seen, logits, t, s, rng):
        bits = 2 * rng.binomial(1, 1 / (1 + np.exp(-logits))) - 1
        seen[seen == 0] = (bits * rng.binomial(1, (t - s) / t, seen.shape))[seen == 0]
        return seen


@pytest.mark.parametrize("name", PROBLEMS)
def test_homework_in_another_style_earns_every_mark(name):
    assert PROBLEMS[name].judge(name, getattr(OtherStyles, name), seed=5)[0] == 1


@pytest.mark.parametrize("name", PROBLEMS)
def test_homework_mistakes_are_each_named(name):
    exercise = PROBLEMS[name].exercise(name)
    for words, edit in exercise.mistakes.items():
        assert PROBLEMS[name].judge(name, exercise.variant(edit), seed=6) == (0, words)


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key.name)
def test_homework_solutions_pass_the_visible_tests(key):
    names = vars(key.solutions) | {"data": key.data(3)}
    for cell in nbformat.read(HERE / f"{key.name}.ipynb", 4).cells:
        if cell.id.startswith("test-"):
            visible = cell.source.partition("### BEGIN HIDDEN")[0]
            assert "assert" in visible
            exec(visible, names)


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key.name)
def test_homework_seed_decides_the_data_and_numbers(key):
    one, again, other, hidden = key.data(1), key.data(1), key.data(2), key.data(1, hidden=True)
    assert all(np.array_equal(one[name], again[name]) for name in one)
    assert one["target"] != other["target"] and not np.array_equal(one["train"], other["train"])
    assert np.array_equal(one["train"], hidden["train"])
    assert not np.array_equal(one["held_out"], hidden["held_out"])
    assert key.numbers(np.random.default_rng(1)) != key.numbers(np.random.default_rng(2))


def test_homework_scorer_for_counts_matches_a_sum_over_scipys_densities():
    rng = np.random.default_rng(0)
    x, slope, r = 1.0 * rng.poisson(4, (20, 3)), np.array([0.5, -0.3, 0.2]), np.array([2.0, 5, 9])
    z = np.linspace(-6, 6, 601)
    m = np.exp(1 + z[:, None] * slope)
    density = stats.nbinom.pmf(x[:, None], r, r / (r + m)).prod(axis=2) @ stats.norm.pdf(z) * 0.02
    score = set1.KEY.solutions.score(lambda z: (1 + z[:, :1] * slope, np.log(r)), x)
    assert score == pytest.approx(np.log(density).mean(), abs=1e-3)


def test_homework_instrument_is_students_t():
    x, z = np.array([[0.3, -4.0]]), np.array([[0.0, 1.5, -2]])
    ours = set2.KEY.solutions.value(set2.KEY.solutions.instrument(x, z))
    assert np.allclose(ours, stats.t.logpdf(x.T, 3, z, 0.8).sum(axis=0))


def test_homework_training_earns_nothing_for_guessing_or_an_error():
    assert set3.KEY.judge("train", lambda rows: lambda seen, label: 0 * seen, 0)[0] == 0
    assert set3.KEY.judge("train", lambda rows: lambda seen, label: np.nan * seen, 0)[0] == 0
    share, words = set3.KEY.judge("train", lambda rows: 1 / 0, 0)
    assert share == 0 and "ZeroDivisionError" in words


def test_homework_answer_may_make_up_for_an_earlier_slip():
    names = dict(vars(set1.KEY.solutions))
    right = names["tilted_kl"]
    names["tilted_kl"] = lambda *q: -right(*q)
    exec(set1.KEY.exercise("count_bound").source.replace("- tilted_kl", "+ tilted_kl"), names)
    set1.KEY.shares.update(dict.fromkeys(set1.PROBLEMS, 1))
    with pytest.raises(NoMarks, match="wrong sign"):
        set1.KEY.test("tilted_kl", names, marks=6)
    assert set1.KEY.test("count_bound", names, marks=10) == 10


def test_homework_is_not_set_in_the_lessons_or_the_package():
    assert not PROBLEMS.keys() & catalogue().keys()
    for path in [*HERE.parent.glob("notebooks/*.ipynb"), *HERE.parent.glob("vaelib/**/*.py")]:
        assert not re.search(rf"def ({'|'.join(PROBLEMS)})\(", path.read_text("utf-8")), path.name
