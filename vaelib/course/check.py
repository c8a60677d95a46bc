"""Try each part of an installation, and say how to mend those that fail.

A part imports what it needs when it runs, because a failed import is one of the answers.
"""

import importlib.metadata
import importlib.util
import io
import os
import platform
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

from . import files

PIP = f'"{sys.executable}" -m pip install'
REINSTALL = (
    "Delete the folder .venv (or .venv-theano), then run `python start.py`."
    if files.IN_CHECKOUT
    else "Install the course again in a new virtual environment."
)


class Fault(Exception):
    """Something wrong that has a known remedy. Its arguments are the two of them."""


def check() -> bool:
    """Print a line for each part. Returns whether all is well."""
    parts = {
        "Python": _python, "Packages": _packages, "Engine": _engine,
        "Training": _training, "Pictures": _pictures, "Widgets": _widgets, "Jupyter": _jupyter,
    }  # fmt: skip
    faults = sum(not _report(name, part) for name, part in parts.items())
    print("\nMend the first failure, then check again." if faults else "\nAll is well.")
    return not faults


def _report(name: str, part: Callable[[], str]) -> bool:
    try:
        found, remedy = part(), ""
    except Fault as fault:
        found, remedy = fault.args
    except Exception as error:
        found, remedy = f"{type(error).__name__}: {error}", REINSTALL
    text = f"{found}\nTo mend it: {remedy}" if remedy else found
    print(f"{'FAIL' if remedy else 'ok':5}{name:10}{textwrap.indent(text, ' ' * 15).lstrip()}")
    return not remedy


def _python() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{platform.python_version()} on {system}, at {sys.executable}"


def _packages() -> str:
    from packaging.requirements import Requirement

    # The engine is not imported to ask its name, as it may be the package that is missing.
    on_theano = importlib.util.find_spec("theano") and not importlib.util.find_spec("pytensor")
    found, wrong = {}, {}
    for name in ("course.txt", "theano.txt" if on_theano else "pytensor.txt"):
        for line in (files.ROOT / "requirements" / name).read_text("utf-8").splitlines():
            if line := line.partition("#")[0].strip():
                wanted = Requirement(line)
                if wanted.marker and not wanted.marker.evaluate():
                    continue
                version = _version(wanted.name)
                found[wanted.name] = f"{wanted.name}={version}"
                if not version or not wanted.specifier.contains(version, prereleases=True):
                    wrong[f'"{wanted.name}{wanted.specifier}"'] = (
                        f"{wanted.name} is {version or 'missing'}"
                    )
    if wrong:
        raise Fault("; ".join(wrong.values()), f"{PIP} {' '.join(wrong)}")
    return textwrap.fill(", ".join(found.values()), 65, break_on_hyphens=False).replace("=", " ")


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


def _engine() -> str:
    try:
        from .. import engine
    except Exception as error:
        names = ("VAELIB_ENGINE", "PYTENSOR_FLAGS", "THEANO_FLAGS")
        if chosen := [name for name in names if name in os.environ]:
            remedy = f"Try without {' and '.join(chosen)}. If that fails too: {REINSTALL}"
            raise Fault(f"{type(error).__name__}: {error}", remedy) from error
        raise
    return f"{engine.NAME} {engine.VERSION}"


def _training() -> str:
    from .. import VAE, datasets, elbo, fit

    x, vae = datasets.semicircle(500, seed=0), VAE(2, 1, seed=0)
    fit(vae, x, epochs=200, seed=0, progress=False)
    bound = elbo(vae, x).mean()
    # A model that ignores the curve scores about 0.2 nats.
    if not bound > 0.8:
        raise Fault(f"A tiny model reached only {bound:.2f} nats.", REINSTALL)
    return f"a tiny model learned the semicircle, with a bound of {bound:.2f} nats"


def _pictures() -> str:
    from matplotlib.figure import Figure

    from .. import datasets, plots

    figure = Figure()
    plots.points(datasets.semicircle(10, seed=0), ax=figure.subplots())
    figure.savefig(io.BytesIO())
    return "a figure was drawn"


def _widgets() -> str:
    from .. import widgets

    widgets.slider("Test", 0, 2, 1).close()
    return "they load; the button in 00_welcome tests the browser's half"


def _jupyter() -> str:
    names = ("jupyterlab", "notebook", "voila")
    found = ", ".join(f"{name} {_version(name)}" for name in names if _version(name))
    if not found:
        return f"none here; unless your editor opens notebooks: {PIP} jupyterlab"

    from jupyter_client.kernelspec import get_kernel_spec

    # Jupyter reads a bare "python" as the Python that is running it.
    python = Path(get_kernel_spec("python3").argv[0])
    if python.parent not in (Path(), Path(sys.executable).parent):
        raise Fault(
            f"Notebooks would run on another Python, {python}.",
            "Open them with `python start.py`, or run `jupyter kernelspec remove python3`.",
        )
    return found
