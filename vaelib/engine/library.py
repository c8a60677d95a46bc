"""Import PyTensor or Theano, and offer the part of the graph API that they share."""

import importlib
import importlib.util
import logging
import os
import shlex
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from .folders import can_write, writable

Tensor: TypeAlias = Any  # A symbolic variable of whichever library is in use.


def _choose() -> str:
    only_theano = not importlib.util.find_spec("pytensor") and importlib.util.find_spec("theano")
    name = os.environ.get("VAELIB_ENGINE", "theano" if only_theano else "pytensor").lower()
    if name not in ("pytensor", "theano"):
        raise ValueError(f"VAELIB_ENGINE must be 'pytensor' or 'theano', not {name!r}.")
    return name


def _default_flags(flags: str) -> None:
    """The user's own flags come later, so they win."""
    variable = f"{NAME.upper()}_FLAGS"
    os.environ[variable] = f"{flags},{os.environ.get(variable, '')}"


NAME = _choose()
# Either library makes a folder in the user's home as it is imported, and fails if it cannot.
if not can_write(Path.home()):
    _default_flags(f"base_compiledir={shlex.quote(str(writable(Path.home() / f'.{NAME}')))}")
if NAME == "theano":
    # Theano's search for BLAS fails on this NumPy, and nothing here needs its C compiler.
    _default_flags("blas.ldflags=,cxx=")
    logging.getLogger("theano.tensor.blas").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "DeprecationWarning: there is no c[+][+] compiler")
else:
    # It warns of "severely degraded" speed without g++, which nothing here would use.
    logging.getLogger("pytensor.configdefaults").addFilter(lambda r: "g++ not" not in str(r.msg))

_library: Any = importlib.import_module(NAME)
T: Any = importlib.import_module(f"{NAME}.tensor")
VERSION: str = _library.__version__
grad = _library.grad
shared = _library.shared

# Building two functions at once corrupts the library's global state.
_building = threading.Lock()


def symbol(name: str, ndim: int, dtype: str) -> Tensor:
    """A graph input that takes an array of any size."""
    return T.TensorType(dtype, (False,) * ndim)(name)


def function(inputs: list[Tensor], outputs: Any, **options: Any) -> Callable:
    """The library's `function`, in a mode that runs on NumPy and so is ready at once.

    That mode makes no stabilising rewrites: a formula is computed as it is written.
    """
    linked, running = link("py", inputs, outputs, **options), threading.Lock()

    def evaluate(*args: Any, **named: Any) -> Any:
        with running:  # A function keeps its working values in itself.
            return linked(*args, **named)

    return evaluate


def link(linker: str, inputs: list[Tensor], outputs: Any, **options: Any) -> Any:
    options = {
        "mode": _library.compile.mode.Mode(linker, "merge"),
        "allow_input_downcast": True,
        "on_unused_input": "ignore",
    } | options
    with _building:
        return _library.function(inputs, outputs, **options)


def inputs_of(outputs: list[Tensor]) -> list[Tensor]:
    """The variables that `outputs` are computed from: symbols, shared variables and constants."""
    seen, waiting = {}, list(outputs)
    while waiting:
        if (variable := waiting.pop()) not in seen:
            seen[variable] = variable.owner
            waiting += variable.owner.inputs if variable.owner else []
    return [variable for variable, owner in seen.items() if owner is None]
