"""Saved models: they come back whole, and a bad file is named."""

import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib import VAE, datasets, elbo, fit, load, log_likelihood, save, storage
from vaelib.evaluation import exact_log_likelihood

FIXTURES = Path(__file__).parent / "fixtures"
VERSION_1 = FIXTURES / "version-1.vae"
TABLE = pd.DataFrame(datasets.semicircle(200, seed=0), columns=["größe", "=1+1"])


@pytest.mark.parametrize("optimizer", ["adam", "adagrad", None])
@pytest.mark.parametrize(
    "options",
    [{}, {"likelihood": "bernoulli", "hidden": (5,)}, {"hidden": (), "variance": "shared"}],
)
def test_a_loaded_model_answers_and_trains_identically(tmp_path, optimizer, options):
    vae, x = VAE(2, 2, seed=0, **options), (TABLE > 0.3) * 1.0
    if optimizer:
        fit(vae, x, epochs=5, optimizer=optimizer, starts=1, seed=0)
    save(vae, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.columns == vae.columns
    np.testing.assert_array_equal(loaded.encode(x), vae.encode(x))
    for model in (vae, loaded):
        fit(model, x, epochs=5, optimizer=optimizer or "adam", starts=1, seed=1)
    np.testing.assert_array_equal(loaded.sample(9, seed=0), vae.sample(9, seed=0))
    np.testing.assert_array_equal(log_likelihood(loaded, x[:9]), log_likelihood(vae, x[:9]))


def test_the_version_1_file_opens_whole():
    """PyTensor wrote this file and these answers, so on Theano this also crosses engines."""
    vae, expected = load(VERSION_1), json.loads((FIXTURES / "version-1.json").read_text())
    assert vae.columns == ("größe", "=1+1")
    assert (vae.progress.epochs, vae.progress.steps) == (300, 600)
    np.testing.assert_allclose(vae.encode(TABLE[:3]), expected["encode"], atol=1e-5)
    np.testing.assert_allclose(vae.observation([-1, 0, 1]), expected["observation"], atol=1e-5)
    with np.load(VERSION_1) as arrays:
        for name, memory in vae.progress.memory.items():
            np.testing.assert_array_equal(memory, arrays[name.replace(":", "/")])
    assert len(vae.progress.memory) == 2 * len(vae.params)
    before = elbo(vae, TABLE).mean()
    fit(vae, TABLE, epochs=300, seed=0)
    assert elbo(vae, TABLE).mean() > before


KINDS = json.loads((FIXTURES / "version-1-kinds.json").read_text())


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_version_1_model_gives_the_answers_that_it_gave(kind, tmp_path):
    expected, old = KINDS[kind], load(FIXTURES / f"version-1-{kind}.vae")
    save(old, tmp_path / "new.vae")
    for vae in (old, load(tmp_path / "new.vae")):
        found = {
            "encode": vae.encode(expected["x"]),
            "observation": vae.observation([-1, 0, 1]),
            "sample": vae.sample(3, seed=0),
            "exact": exact_log_likelihood(vae, expected["x"]),
        }
        for name, values in found.items():
            slack = 1e-3 if name == "exact" else 1e-5  # Quadrature stops once it has settled.
            np.testing.assert_allclose(values, expected[name], rtol=1e-5, atol=slack, err_msg=name)


def test_the_version_2_file_opens_whole():
    """It has a mixture prior, a given column and a constant one."""
    vae = load(FIXTURES / "version-2.vae")
    expected = json.loads((FIXTURES / "version-2.json").read_text())
    x, given = expected["x"], expected["given"]
    np.testing.assert_allclose(vae.encode(x, given=given), expected["encode"], atol=1e-5)
    np.testing.assert_allclose(exact_log_likelihood(vae, x, given=given), expected["exact"], 1e-4)


def altered(header=None, **members):
    """The version 1 file with changes."""
    out = io.BytesIO()
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        files = {name: old.read(name) for name in old.namelist()}
        files["model.json"] = json.dumps(json.loads(files["model.json"]) | (header or {}))
        for name, data in (files | members).items():
            new.writestr(name, data)
    return out.getvalue()


def written(write, *args):
    out = io.BytesIO()
    write(out, *args)
    return out.getvalue()


BAD_FILES = {
    "empty": lambda: b"",
    "cut short": lambda: VERSION_1.read_bytes()[:3000],
    "not a model": lambda: pickle.dumps([1]),
    "not a model saved": lambda: written(np.savez, np.ones(3)),
    "newer": lambda: altered({"version": 3}),
    "limit": lambda: altered({"model": {"n_features": 10**6, "n_latent": 10**6}}),
    "header is too large": lambda: altered(**{"model.json": " " * 21_000_000}),
    "centre is not float64": lambda: altered(
        **{"centre.npy": written(np.save, np.array([{}, {}]))}
    ),
    "centre has the wrong length": lambda: altered(
        **{"centre.npy": written(np.save, np.ones(2))[:-8]}
    ),
    "spread has the wrong length": lambda: altered(
        **{"spread.npy": written(np.save, np.ones(2)) + b"more"}
    ),
    "units are impossible": lambda: altered(**{"spread.npy": written(np.save, np.zeros(2))}),
    "finite": lambda: altered(**{"centre.npy": written(np.save, np.full(2, np.nan))}),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(tmp_path, cause):
    (tmp_path / "bad.vae").write_bytes(BAD_FILES[cause]())
    with pytest.raises(ValueError, match=rf"bad\.vae: .*{cause}"):
        load(tmp_path / "bad.vae")


def test_an_oversized_file_is_refused(monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match=r"version-1\.vae.*too large"):
        load(VERSION_1)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(tmp_path_factory, place, flip):
    data, path = bytearray(VERSION_1.read_bytes()), tmp_path_factory.getbasetemp() / "flipped.vae"
    data[place % len(data)] ^= flip
    path.write_bytes(data)
    try:
        vae = load(path)
    except ValueError as error:
        assert "flipped.vae" in str(error)
    else:
        np.testing.assert_array_equal(vae.sample(5, seed=0), load(VERSION_1).sample(5, seed=0))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.vae").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"model\.vae: No space"):
        save(VAE(2, 1), tmp_path / "model.vae")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


class Edited:
    """A learner's decoder, whose cell is changed between saving and loading."""

    def init(self, n_in, n_out, rng):
        return {"W": np.ones((n_in, n_out)), "b": np.ones(n_out)}

    def __call__(self, w, h):
        return h @ w["W"] + w.get("b", 0)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (lambda: {"W": np.ones((1, 16))}, "has changed.*decoder.b"),
        (lambda: {"W": np.ones((1, 16)), "b": np.ones(16), "c": 1}, "has changed.*decoder.c"),
        (lambda: {"W": np.ones((1, 16)), "b": 1}, "has changed.*decoder.b"),
        (lambda: np.nromal(), "part that was passed failed.*nromal"),
    ],
)
def test_an_edited_part_is_blamed_and_the_file_is_not(tmp_path, monkeypatch, weights, cause):
    save(VAE(2, 1, decoder=Edited()), tmp_path / "m.vae")
    monkeypatch.setattr(Edited, "init", lambda *_: weights())
    with pytest.raises(ValueError, match=cause):
        load(tmp_path / "m.vae", decoder=Edited())


def test_a_misspelt_weight_is_not_dropped_in_silence(tmp_path):
    vae = VAE(2, 1)
    vae.params["encoder.0.w"] = np.zeros((2, 16))
    with pytest.raises(ValueError, match=r"encoder\.0\.w"):
        save(vae, tmp_path / "m.vae")


@pytest.mark.parametrize("stored", [np.array, np.asfortranarray, lambda W: W[::-1]])
def test_large_weights_come_back_however_they_lie_in_memory(tmp_path, stored):
    vae = VAE(400, 1, (300,), seed=0)
    W = vae.params["encoder.0.W"] = stored(vae.params["encoder.0.W"])
    save(vae, tmp_path / "m.vae")
    np.testing.assert_array_equal(load(tmp_path / "m.vae").params["encoder.0.W"], W)
    with np.load(tmp_path / "m.vae") as arrays:
        np.testing.assert_array_equal(arrays["encoder.0.W"], W)


def test_a_file_remembers_whether_fit_may_choose_the_start(tmp_path):
    vae = VAE(2, 1, seed=0)
    for untouched in True, False:
        save(vae, tmp_path / "m.vae")
        assert load(tmp_path / "m.vae").untouched == untouched
        vae.params["decoder.mu.b"] += 1


def test_a_loaded_model_still_matches_what_is_given_by_name(tmp_path):
    vae, x = VAE(1, 1, n_given=2, seed=0), np.arange(len(TABLE))
    fit(vae, x, given=TABLE, epochs=0)
    save(vae, tmp_path / "m.vae")
    found = load(tmp_path / "m.vae").encode(x, given=TABLE.iloc[:, ::-1])
    np.testing.assert_array_equal(found, vae.encode(x, given=TABLE))
