"""Say in plain words what looks wrong with a model, and what to try. See docs/api.md."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..datasets import checks
from ..datasets.scaling import Scaling
from ..model import VAE, require_model
from .linear_rival import has_rival, leads, linear_rival
from .symptoms import Symptoms, kurtosis, measure, strongest_link

MIN_ROWS = 20


@dataclass(frozen=True)
class Finding:
    """One thing that `diagnose` noticed. Code can rely on `name`; the rest is for people."""

    name: str
    meaning: str
    evidence: str
    advice: str

    def __repr__(self) -> str:
        heading = f"{self.name.capitalize()}: {self.meaning}"
        details = (f"  Evidence: {self.evidence}", f"  Try: {self.advice}")
        return "\n".join(
            textwrap.fill(line, 88, subsequent_indent="    ") for line in (heading, *details)
        )


@dataclass(frozen=True)
class Report:
    """`findings` need mending, and `notes` are harmless. `symptoms` holds the measurements."""

    findings: tuple[Finding, ...]
    notes: tuple[Finding, ...]
    symptoms: Symptoms

    @property
    def healthy(self) -> bool:
        return not self.findings

    def __contains__(self, name: str) -> bool:
        return any(finding.name == name for finding in self.findings + self.notes)

    def __repr__(self) -> str:
        s = self.symptoms
        parts = [*map(repr, self.findings)] or ["Nothing looks wrong."]
        parts += map(repr, self.notes)
        if "untrained" not in self:
            parts.append(
                f"On {len(s.rows):,} rows: bound {_nats(s.bound)} a row, KL {_nats(s.kl)}, "
                f"{s.active.sum()} of {len(s.active)} latents active."
            )
        return "\n".join(parts)


def diagnose(vae: VAE, x: Any, *, given: Any = None) -> Report:
    """Examine `vae` on the rows of `x`, which are best the ones that it was trained on.

    Print the report, or ask `report.healthy` or `"posterior collapse" in report`. When one cause
    would explain the other findings, it is reported alone. The model is not changed.
    """
    require_model(vae, "diagnose(vae, x)")
    if vae.likelihood == "table":
        raise ValueError(
            "diagnose does not examine a model from VAE.for_table. Compare its log_likelihood on "
            "training and held-out rows, and its samples with the table."
        )
    rows = vae.check(x)
    if len(rows) < MIN_ROWS:
        raise ValueError(f"A diagnosis needs at least {MIN_ROWS} rows, but x has {len(rows)}.")
    labels = vae.columns or checks.column_names(x) or range(vae.n_features)
    names = [f"column {label!r}" for label in labels]
    with np.errstate(all="ignore"):  # A broken model overflows, and that is a symptom too.
        s = measure(vae, rows, given)
        if not vae.progress.epochs:
            return Report((_diverged(s) or _UNTRAINED,), (), s)
        fault = (
            _diverged(s)
            or _worse_than_no_code(s)
            or _posterior_collapse(vae, s, names)
            or _unbalanced(vae, s)
            or _poor_optimum(vae, s, names)
            or _worse_than_linear(vae, s)
        )
        # Awkward units are to blame only if something has gone wrong.
        if fault and (cause := _units(vae, s, names)):
            return Report((cause,), (), s)
        if fault and fault.name == "divergence":
            return Report((fault,), (), s)
        findings = tuple(filter(None, [_variance_collapse(vae, s, names) or fault]))
        return Report(findings, () if findings else _inactive_units(s), s)


_UNTRAINED = Finding(
    "untrained",
    "fit has not trained this model yet.",
    "No epoch of training has finished.",
    "fit(vae, x). If that stopped with a DivergenceError, lower the learning_rate.",
)


def _diverged(s: Symptoms) -> Finding | None:
    if not np.isfinite(s.bound):
        evidence = "The bound is not a finite number."
    elif s.weight_growth > 4 and s.bound < s.baseline + 0.1:
        evidence = (
            f"The weights are {s.weight_growth:,.0f} times their starting size, yet the bound is "
            f"{_nats(s.bound)}. A model with no code scores {_nats(s.baseline)}."
        )
    else:
        return None
    return Finding(
        "divergence",
        "training took steps so long that it threw the weights away.",
        evidence,
        "a new model, with a learning_rate ten times smaller. More epochs seldom bring it back.",
    )


def _worse_than_no_code(s: Symptoms) -> Finding | None:
    # The baseline may have been fitted to these very rows, which flatters it by about this much.
    flattery = s.rows.shape[1] / len(s.rows)
    if s.bound > s.baseline - 0.1 - flattery - 3 * s.bound_error:
        return None
    return Finding(
        "poor fit",
        "the model describes these rows worse than their columns' averages and spreads do.",
        f"The bound is {_nats(s.bound)}. A model with no code scores {_nats(s.baseline)}.",
        "on training rows, more epochs with beta=1. On new rows, the model has overfitted or the "
        "rows are unlike the old ones: fewer epochs, more weight_decay or more data.",
    )


def _units(vae: VAE, s: Symptoms, names: list[str]) -> Finding | None:
    if not vae.continuous:  # Counts and classes have no units, and are never scaled.
        return None
    seen = vae.scaling.to_model(s.rows, "float64")
    awkward = np.median(abs(seen), axis=0) > 10
    if not vae.scale:
        awkward |= (np.ptp(seen, axis=0) > 0) & (seen.std(axis=0) < 0.01)
    if not awkward.any():
        return None
    i = awkward.argmax()
    evidence = (
        f"The values of {names[i]} run from {s.rows[:, i].min():.4g} to {s.rows[:, i].max():.4g}."
    )
    if vae.scale:
        return Finding(
            "different units",
            "these rows are far from the ones that the model was trained on.",
            f"{evidence} In training their mean was {vae.scaling.centre[i]:.4g}.",
            "giving x in the training data's units, with the columns in the same order.",
        )
    return Finding(
        "unscaled data",
        "the networks expect numbers of about size 1, and scaling is off.",
        f"{evidence} The bound is {_nats(s.bound)}; a model with no code scores "
        f"{_nats(s.baseline)}.",
        "a new model with scale=True, which is the default.",
    )


def _posterior_collapse(vae: VAE, s: Symptoms, names: list[str]) -> Finding | None:
    if s.kl > 0.1:
        return None
    # Independent columns need no code, so ignoring it would be right.
    nats, i, j = strongest_link(s.rows)
    if nats < s.kl + 0.05:
        return None
    return Finding(
        "posterior collapse",
        "the code says next to nothing about the row, so the decoder ignores it.",
        f"The KL term is {_nats(s.kl)}, yet {names[i]} and {names[j]} alone share {_nats(nats)} "
        "of information.",
        "a new model with beta=1 or less, a warmup, or less weight_decay. If you wrote the "
        f"loss, check that it sums over the columns: their mean acts as beta={vae.n_features}.",
    )


def _unbalanced(vae: VAE, s: Symptoms) -> Finding | None:
    # With little in the code, or with posteriors as wide as a learned prior's own bumps, both
    # slopes are near zero, and their ratio means nothing.
    if s.kl < 0.5 or not s.saving > 0.1 or 0.6 < s.beta < 1.7:
        return None
    effect, mean = (
        ("too much, so reconstructions lose detail", f"the {vae.n_features} columns multiplies")
        if s.beta > 1
        else ("too little, so the codes stray from the prior", "the latents divides")
    )
    return Finding(
        "unbalanced terms",
        f"the KL term counts for {effect}.",
        f"The encoder's variances are the ones that training with beta={s.beta:.2g} would give.",
        "beta=1, unless you chose otherwise, and enough epochs to settle. If you wrote the loss, "
        f"check that both terms are sums: a mean over {mean} beta by their number.",
    )


def _poor_optimum(vae: VAE, s: Symptoms, names: list[str]) -> Finding | None:
    if not vae.continuous:
        return None
    # A flat spread has a kurtosis of 1.8, and a sample's has a standard error of 1.15 / sqrt(n).
    # Misses in a column with few values come in humps whatever the model does.
    shape = np.where(_distinct(s.rows) > 10, kurtosis(s.misses), np.inf)
    i = shape.argmin()
    if not shape[i] < 1.8 - 3 * 1.15 / np.sqrt(len(s.rows)):
        return None
    return Finding(
        "poor optimum",
        "the decoder aims between two groups of rows, and covers both with noise.",
        f"Its misses in {names[i]} fall in two humps: their kurtosis is {shape[i]:.2f}, where a "
        "bell curve's is 3.",
        "a new model with initial_log_var=-4 and starts=8, or one more latent. More epochs seldom "
        "help.",
    )


def _worse_than_linear(vae: VAE, s: Symptoms) -> Finding | None:
    count, width = s.rows.shape
    if not has_rival(vae, count) or count <= 3 * width:
        return None
    pca = linear_rival(vae, vae.prepare(s.rows))
    # PCA is fitted to these very rows, which flatters it by about a nat for each of its numbers.
    allowed = 0.3 + width * (min(vae.n_latent, width / 2) + 1) / (count - width)
    if s.bound > pca.score - allowed:
        return None
    gaps = -leads(vae, pca, s.rows)
    if gaps.mean() < allowed + 3 * gaps.std() / np.sqrt(count):
        return None
    return Finding(
        "worse than linear",
        "a flat plane with as many latents describes these rows better than the networks do.",
        f"Probabilistic PCA scores {_nats(pca.score)}, which is {_nats(gaps.mean())} more than "
        "the model's log-likelihood.",
        "a new model, and fit(vae, x) with no other settings. That starts from PCA if it has to.",
    )


def _variance_collapse(vae: VAE, s: Symptoms, names: list[str]) -> Finding | None:
    if not vae.continuous:
        return None
    usual = Scaling.measure(s.rows, scale=False, floor=True, shared=False)
    too_sure = (s.noise < usual.spread * np.exp(usual.log_floor / 2) / 3) & _repeated(s.rows)
    too_sure[:, vae.scaling.fixed] = False
    i = too_sure.mean(axis=0).argmax()
    if too_sure[:, i].mean() < 0.1:
        return None
    return Finding(
        "variance collapse",
        "the decoder earns its score from narrow spikes on values that repeat.",
        f"In {names[i]}, {too_sure[:, i].mean():.0%} of the rows repeat a value and get a standard "
        f"deviation of about {np.median(s.noise[too_sure[:, i], i]):.1g}. The column's own is "
        f"{s.rows[:, i].std():.2g}.",
        "a new model, fitted to rows that are recorded as these are."
        if vae.variance_floor
        else "a new model with variance_floor=True, which is the default.",
    )


def _inactive_units(s: Symptoms) -> tuple[Finding, ...]:
    idle = np.flatnonzero(~s.active)
    if not len(idle):
        return ()
    note = Finding(
        "inactive units",
        f"the model leaves {len(idle)} of its {len(s.active)} latents unused. That is harmless.",
        f"The mean of the code hardly changes from row to row in latent {_listed(idle)}.",
        f"n_latent={s.active.sum()}, if you want a smaller model."
        if s.active.any()
        else "nothing. No two columns seem to depend on each other, so no code is needed.",
    )
    return (note,)


def _distinct(rows: np.ndarray) -> np.ndarray:
    return 1 + np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0)


def _repeated(rows: np.ndarray) -> np.ndarray:
    """For each entry, whether another row has the same value in that column."""
    groups = (np.unique(column, return_inverse=True, return_counts=True) for column in rows.T)
    return np.column_stack([counts[which] > 1 for _, which, counts in groups])


def _listed(numbers: Iterable[int]) -> str:
    return textwrap.shorten(", ".join(map(str, numbers)), 60, placeholder=" and others")


def _nats(value: float) -> str:
    return f"{value:z,.2f} nats" if abs(value) < 1e6 else f"{value:.2g} nats"
