"""Parts that are written outside the library: every verb follows them, against SciPy's answers."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from vaelib import VAE, datasets, diagnose, elbo, fit, load, log_likelihood, save
from vaelib.distributions import Columns, Normal, StandardNormal, draw
from vaelib.engine import T, function, symbol
from vaelib.evaluation import exact_log_likelihood
from vaelib.noise import Noise
from vaelib.parts import CategoricalLikelihood, Dense, MixturePrior, layer, new_layers
from vaelib.queries import Answer

pytestmark = pytest.mark.filterwarnings("error:.*slowly")  # All of this runs compiled.
X = datasets.semicircle(500, seed=0) * [10, 1] + [50, 0]
RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(np.exp(RNG.normal(size=(500, 1)) * [0.7, -0.7, 0.5] + 0.5))
Z = np.linspace(-12, 12, 6001)
QUICK = {"epochs": 150, "starts": 1, "seed": 0}


class StudentT:
    def __init__(self, df, mu, log_scale):
        self.df, self.mu, self.log_scale = df, mu, log_scale

    def log_prob(self, x):
        t, peak = (x - self.mu) * T.exp(-self.log_scale), float(stats.t.logpdf(0, self.df))
        return peak - self.log_scale - (self.df + 1) / 2 * T.log1p(t**2 / self.df)

    def sample(self, noise):
        return self.mu + T.exp(self.log_scale) * noise.standard_t(self.df)

    def mean(self):
        return self.mu


class StudentLikelihood:
    continuous = True

    def __init__(self, df):
        self.df = df

    def init(self, n_in, n_out, rng):
        return new_layers(rng, mu=(n_in, n_out)) | {"log_scale": np.full(n_out, -2.0)}

    def __call__(self, w, h):
        return StudentT(self.df, layer(w, "mu", h), w["log_scale"])


class Poisson:
    def __init__(self, log_rate):
        self.log_rate = log_rate

    def log_prob(self, x):
        return x * self.log_rate - self.mean() - T.gammaln(x + 1)

    def sample(self, noise):
        return noise.poisson(self.mean())

    def mean(self):
        return T.exp(self.log_rate)


class PoissonLikelihood:
    def init(self, n_in, n_out, rng):
        return new_layers(rng, rate=(n_in, n_out))

    def __call__(self, w, h):
        return Poisson(layer(w, "rate", h))


class Sheared:
    """A flow: the second latent is moved by a multiple of the first one's tanh."""

    def __init__(self, base, shear):
        self.base, self.shear = base, shear

    def shift(self, z):
        return T.concatenate([0 * z[:, :1], self.shear * T.tanh(z[:, :1])], axis=1)

    def log_prob(self, z):
        return self.base.log_prob(z - self.shift(z)).sum(axis=1)

    def sample(self, noise):
        z = self.base.sample(noise)
        return z + self.shift(z)


class FlowPrior:
    def init(self, n_in, n_out, rng):
        return {"shear": 2.0}

    def __call__(self, w, h):
        return Sheared(StandardNormal(), w["shear"])


class Stretched:
    """A flow that knows the density of its own draws only."""

    def __init__(self, base):
        self.base = base

    def draw(self, noise):
        z, log_q = draw(self.base, noise)
        return z + 0.5 * T.tanh(z), log_q - T.log(1.5 - 0.5 * T.tanh(z) ** 2).sum(axis=1)


class FlowPosterior:
    def init(self, n_in, n_out, rng):
        return new_layers(rng, centre=(n_in, n_out)) | {"spread": np.full(n_out, -4.0)}

    def __call__(self, w, h):
        return Stretched(Normal(layer(w, "centre", h), w["spread"]))


class Dropout:
    def __init__(self, rate):
        self.rate = rate

    def init(self, n_in, n_out, rng):
        return new_layers(rng, only=(n_in, n_out))

    def __call__(self, w, h, noise):
        h = layer(w, "only", h, "tanh")
        return h * (noise.random() >= self.rate) / (1 - self.rate) if noise else h


def trained(x, n_latent=1, options=None, **parts):
    vae = VAE(x.shape[1], n_latent, (8,), seed=0, **parts)
    return vae, fit(vae, x, **QUICK | (options or {}))


def agree(vae, history, x, expected):
    """Quadrature, importance sampling, the bound, training and `diagnose` tell one story."""
    few = x[: len(expected)]
    np.testing.assert_allclose(exact_log_likelihood(vae, few), expected, atol=2e-3)
    # A proposal that is narrower than the posterior falls a little short.
    assert -0.15 < np.median(log_likelihood(vae, few, samples=5000) - expected) < 0.03
    bound = elbo(vae, x, samples=300).mean()
    gap = exact_log_likelihood(vae, x[::5]) - elbo(vae, x[::5], samples=2000)
    assert -0.005 < gap.mean() < 0.5
    assert history.elbo[-5:].mean() == pytest.approx(bound, abs=0.06)
    assert diagnose(vae, x).symptoms.bound == pytest.approx(bound, abs=0.06)


def marginal(log_density, prior=stats.norm.pdf):
    return np.log(integrate.simpson(np.exp(log_density.sum(axis=2)) * prior(Z), x=Z))


def test_a_student_t_likelihood():
    vae, history = trained(X, likelihood=StudentLikelihood(3))
    scale = np.exp(vae.params["decoder.log_scale"]) * X.std(axis=0)
    agree(vae, history, X, marginal(stats.t.logpdf(X[:9, None], 3, vae.decode(Z), scale)))
    weights = stats.norm.pdf(Z[::10]) / stats.norm.pdf(Z[::10]).sum()
    places = stats.t.cdf(vae.sample(2000, seed=0)[:, :1], 3, vae.decode(Z[::10])[:, 0], scale[0])
    assert stats.kstest(places @ weights, "uniform").pvalue > 0.001


def test_a_poisson_likelihood():
    vae, history = trained(COUNTS, likelihood=PoissonLikelihood())
    agree(vae, history, COUNTS, marginal(stats.poisson.logpmf(COUNTS[:9, None], vae.decode(Z))))
    zero = np.exp(exact_log_likelihood(vae, [0, 1, 0]))[0]
    assert (vae.sample(40_000, seed=0) == [0, 1, 0]).all(axis=1).mean() == pytest.approx(zero, 0.2)
    mean, sd = vae.observation(np.zeros((50, 1)))
    np.testing.assert_allclose(np.mean(sd**2, axis=0), mean[0], rtol=0.1)
    assert diagnose(vae, COUNTS).healthy


def test_a_mixture_prior():
    vae, history = trained(X, prior=MixturePrior(3))
    w = {name: vae.params[f"prior.{name}"].ravel() for name in ("logits", "mu", "log_var")}
    each, shares = stats.norm(w["mu"], np.exp(w["log_var"] / 2)), special.softmax(w["logits"])
    density = stats.norm.logpdf(X[:9, None], *vae.observation(Z))
    agree(vae, history, X, marginal(density, lambda z: each.pdf(z[:, None]) @ shares))
    places = each.cdf(vae.sample_prior(3000, seed=0)) @ shares
    assert stats.kstest(places, "uniform").pvalue > 0.001


def test_a_flow_prior():
    vae, history = trained(X, 2, prior=FlowPrior())
    shear, axis = vae.params["prior.shear"], np.linspace(-8, 8, 401)
    z = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    log_prior = stats.norm.logpdf(z[:, 0]) + stats.norm.logpdf(z[:, 1], shear * np.tanh(z[:, 0]))
    joint = stats.norm.logpdf(X[:5, None], *vae.observation(z)).sum(axis=2) + log_prior
    agree(vae, history, X, special.logsumexp(joint, axis=1, b=0.04**2))
    codes = vae.sample_prior(3000, seed=0)
    assert shear != 2 and np.std(codes[:, 1] - shear * np.tanh(codes[:, 0])) == pytest.approx(
        1, 0.1
    )


def test_a_flow_posterior():
    vae, history = trained(X, posterior=FlowPosterior())
    agree(vae, history, X, marginal(stats.norm.logpdf(X[:9, None], *vae.observation(Z))))
    w, seen = vae.params, (X[0] - X.mean(axis=0)) / X.std(axis=0)
    h = np.tanh(seen @ w["encoder.0.W"] + w["encoder.0.b"])
    base = h @ w["encoder.centre.W"] + w["encoder.centre.b"]
    base = base + np.exp(w["encoder.spread"] / 2) * RNG.normal(size=50_000)
    z = base + 0.5 * np.tanh(base)
    found = np.mean(vae.encode(X[[0] * 100]), axis=(1, 2))
    np.testing.assert_allclose(found, [z.mean(), z.std()], atol=0.04 * z.std())


def test_dropout_is_on_in_training_and_off_in_queries():
    vae, _ = trained(X, encoder=Dropout(0.5))
    w, seen = vae.params, (X - X.mean(axis=0)) / X.std(axis=0)
    h = np.tanh(seen @ w["encoder.only.W"] + w["encoder.only.b"])
    np.testing.assert_allclose(
        vae.encode(X)[0], h @ w["encoder.mu.W"] + w["encoder.mu.b"], atol=1e-5
    )
    bound = elbo(vae, X).mean()
    assert fit(vae, X, epochs=20, learning_rate=0, seed=0).elbo.mean() < bound - 0.05
    vae.networks.encoder.rate = 0  # An edit to a part takes effect.
    history = fit(vae, X, epochs=20, learning_rate=0, seed=0)
    assert history.elbo.mean() == pytest.approx(bound, abs=0.03)


def test_categorical_probabilities_sum_to_one_and_match_the_samples():
    x = np.minimum(COUNTS[:, :2], 2)
    vae, _ = trained(x, likelihood=CategoricalLikelihood(3))
    patterns = np.array([(a, b) for a in range(3) for b in range(3)])
    chances = np.exp(exact_log_likelihood(vae, patterns))
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(np.exp(log_likelihood(vae, patterns)), chances, atol=0.02)
    for rows, error in [(vae.sample(40_000, seed=0), 0.01), (x, 0.04)]:
        shares = np.bincount((rows @ [3, 1]).astype(int)) / len(rows)
        np.testing.assert_allclose(shares, chances, atol=error)
    mean, sd = vae.observation(Z[::10])
    weights = stats.norm.pdf(Z[::10]) / stats.norm.pdf(Z[::10]).sum()
    np.testing.assert_allclose(weights @ (mean**2 + sd**2), chances @ patterns**2, rtol=1e-4)
    with pytest.raises(ValueError, match="classes are 0 to 2, but x has 3"):
        vae.encode([3, 0])


def test_columns_of_different_kinds_stand_side_by_side():
    h, x, noise = symbol("h", 2, "float64"), symbol("x", 2, "float64"), Noise("float64")
    both = Columns([Normal(h[:, :2], 0 * h[:, :2]), Poisson(h[:, 2:])], [2, 1])
    [found] = function([h, x], [both.log_prob(x)])([[1, 2, 0]], [[0, 0, 3]])
    expected = [*stats.norm.logpdf([1, 2]), stats.poisson.logpmf(3, 1)]
    np.testing.assert_allclose(found[0], expected)
    answer = Answer([both.sample(noise), both.mean()], [h], noise)
    samples, means = answer(
        {"h": np.tile([1, 2, 0], (5000, 1))}, {}, 5000, np.random.default_rng(0)
    )
    np.testing.assert_allclose(samples.mean(axis=0), means[0], atol=0.05)


def test_a_model_with_its_owners_part_loads_only_with_that_part(tmp_path):
    parts = {"prior": MixturePrior(3), "encoder": Dense((5,), "silu")}
    vae, _ = trained(X, 1, {"epochs": 2}, likelihood=StudentLikelihood(3), **parts)
    save(vae, path := tmp_path / "own.vae")
    loaded = load(path, likelihood=StudentLikelihood(3))
    np.testing.assert_array_equal(loaded.sample(9, seed=0), vae.sample(9, seed=0))
    np.testing.assert_array_equal(loaded.encode(X), vae.encode(X))
    for passed, words in [
        ({}, r"likelihood=StudentLikelihood\(df=3\)"),
        ({"likelihood": StudentLikelihood(4)}, "df=3.*df=4"),
        ({"likelihood": PoissonLikelihood()}, "was StudentLikelihood.*is PoissonLikelihood"),
        ({"prior": FlowPrior()}, "prior is the library's"),
    ]:
        with pytest.raises(ValueError, match=words):
            load(path, **passed)


def test_a_weight_that_its_part_forgets_is_named():
    class Forgetful(FlowPrior):
        def __call__(self, w, h):
            return StandardNormal()

    with pytest.raises(ValueError, match=r"prior\.shear"):
        trained(X, prior=Forgetful())


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"prior": FlowPrior}, r"prior=FlowPrior\(\)"),
        ({"prior": "flow"}, "'standard', 'mixture'"),
        ({"encoder": np.tanh}, "encoder must be a part"),
        ({"decoder": PoissonLikelihood(), "likelihood": PoissonLikelihood()}, "both have"),
    ],
)
def test_what_is_no_part_is_named(parts, words):
    with pytest.raises(ValueError, match=words):
        VAE(2, 1, **parts)


def test_columns_need_not_all_state_a_mean():
    class Halves(PoissonLikelihood):
        def __call__(self, w, h):
            mu = layer(w, "rate", h)
            return Columns([Sheared(Normal(mu[:, :2], -9), 0), Poisson(mu[:, 2:])], [2, 1])

    means = VAE(3, 1, likelihood=Halves(), seed=0).decode(0)  # Every layer gives 0 there.
    np.testing.assert_allclose(means[0], [0, 0, 1], atol=0.25)


def test_an_init_that_returns_nothing_is_named():
    class Forgetful(FlowPrior):
        def init(self, n_in, n_out, rng):
            pass

    with pytest.raises(ValueError, match="prior's init must return a dict"):
        VAE(2, 1, prior=Forgetful())


def test_a_mixture_draws_each_component_as_often_as_its_weight_says():
    vae, shares = VAE(2, 1, prior=MixturePrior(3), seed=0), np.array([0.7, 0.25, 0.05])
    vae.params["prior.logits"][:] = np.log(shares) + 1
    vae.params["prior.mu"][:], vae.params["prior.log_var"][:] = [0, 1, 2], -10
    chosen = vae.sample_prior(50_000, seed=0).round().astype(int).ravel()
    np.testing.assert_allclose(np.bincount(chosen) / len(chosen), shares, atol=0.008)


def test_a_network_that_states_no_width_gets_that_of_the_usual_one():
    vae = VAE(2, 1, (7, 5, 3), encoder=Dropout(0.1), decoder=Dropout(0.1))
    assert (vae.shapes["encoder.only.W"], vae.shapes["decoder.only.W"]) == ((2, 3), (1, 7))


def test_an_edit_to_a_part_takes_effect_after_fit_too():
    part = StudentLikelihood(3)
    vae = VAE(2, 1, likelihood=part, seed=0)
    fit(vae, X, epochs=1, starts=1, seed=0)
    before, part.df = elbo(vae, X[:5]), 30
    assert not np.allclose(elbo(vae, X[:5]), before)
