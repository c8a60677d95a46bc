"""Save and load a model: one zip file of JSON and NumPy arrays. See docs/saved-models.md."""

import json
import math
import os
import tokenize
import zipfile
import zlib
from pathlib import Path

import numpy as np

from .datasets import checks
from .datasets.files import replacing
from .datasets.scaling import Scaling
from .model import VAE, Progress
from .optimizers import OPTIMIZERS

FORMAT, VERSION = "vaelib-model", 1
MAX_BYTES = 2_500_000_000  # Room for the largest model that VAE allows, with Adam's memory.
MAX_HEADER_BYTES = 20_000_000
SCALING = ("centre", "spread", "log_floor")


def save(vae: VAE, path: str | os.PathLike) -> None:
    """Write `vae` to `path`. An earlier file there is replaced only by a complete new one."""
    if not isinstance(vae, VAE):
        raise TypeError(f"Call save(vae, path): the first argument is a {type(vae).__name__}.")
    progress = vae.progress
    header = {
        "format": FORMAT,
        "version": VERSION,
        "model": {
            "n_features": vae.n_features,
            "n_latent": vae.n_latent,
            "hidden": vae.hidden,
            "activation": vae.networks.activations,
            "likelihood": vae.networks.likelihood,
            "variance": vae.networks.variance,
            "scale": vae.scale,
            "variance_floor": vae.variance_floor,
            "initial_log_var": vae.initial_log_var,
            "dtype": vae.dtype,
        },
        "columns": vae.columns,
        "progress": {key: getattr(progress, key) for key in ("epochs", "optimizer", "steps")},
    }
    arrays = vae.params | progress.memory | vars(vae.scaling)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header, indent=1))
        for name, (shape, dtype) in _layout(vae).items():
            array = _checked(name, np.asarray(arrays[name], dtype), shape)
            with archive.open(_member(name), "w") as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def load(path: str | os.PathLike) -> VAE:
    """Read a model that `save` wrote, on either engine. Nothing in the file is executed."""
    path = Path(path).expanduser()
    with path.open("rb") as file:
        try:
            if (size := path.stat().st_size) > MAX_BYTES:
                raise ValueError(
                    f"it is too large: {size:,} bytes, over the limit of {MAX_BYTES:,}"
                )
            if file.read(2) != b"PK":
                raise ValueError("it is not a model saved by vaelib" if size else "it is empty")
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except ValueError as error:
            raise ValueError(f"Cannot load {path}: {str(error).rstrip('.')}.") from None
        except (
            zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, RuntimeError, OSError,
            SyntaxError, tokenize.TokenError,  # From NumPy, on a damaged array header.
        ) as error:  # fmt: skip
            raise ValueError(f"Cannot load {path}: it is cut short or damaged ({error}).") from None


def _read(archive: zipfile.ZipFile) -> VAE:
    header = None
    if "model.json" in archive.namelist():
        if archive.getinfo("model.json").file_size > MAX_HEADER_BYTES:
            raise ValueError(f"its header is too large, over {MAX_HEADER_BYTES:,} bytes")
        header = json.loads(archive.read("model.json"))
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("it is not a model saved by vaelib")
    if checks.whole("its version", header["version"]) > VERSION:
        raise ValueError(
            f"it has format version {header['version']}, which is newer than the version "
            f"{VERSION} that this vaelib reads. Update vaelib"
        )

    vae, progress = VAE(**header["model"]), header["progress"]
    vae.progress = Progress(
        checks.whole("its epochs", progress["epochs"], 0),
        checks.choice("its optimizer", progress["optimizer"], OPTIMIZERS),
        checks.whole("its steps", progress["steps"], 0),
    )
    if header["columns"] is not None:
        vae.columns = tuple(map(str, header["columns"]))
        if len(vae.columns) != vae.n_features:
            raise ValueError(f"it names {len(vae.columns)} columns of {vae.n_features}")
    arrays = {name: _array(archive, name, *form) for name, form in _layout(vae).items()}
    vae.params = {name: arrays.pop(name) for name in vae.params}
    vae.scaling = Scaling(*(arrays.pop(name) for name in SCALING))
    vae.progress.memory = arrays
    if (vae.scaling.spread <= 0).any():
        raise ValueError("it is damaged: a column's spread is not positive")
    return vae


def _layout(vae: VAE) -> dict[str, tuple[tuple, str]]:
    """The shape and dtype of every array in the file."""
    slots = OPTIMIZERS[vae.progress.optimizer].memory if vae.progress.steps else ()
    prefixes = ["", *(f"{slot}:" for slot in slots)]
    layout = {p + name: (shape, vae.dtype) for p in prefixes for name, shape in vae.shapes.items()}
    return layout | dict.fromkeys(SCALING, ((vae.n_features,), "float64"))


def _member(name: str) -> str:
    return name.replace(":", "/") + ".npy"


def _array(archive: zipfile.ZipFile, name: str, shape: tuple, dtype: str) -> np.ndarray:
    """Read only as many bytes as the model's structure calls for, whatever the file claims."""
    with archive.open(_member(name)) as member:
        np.lib.format.read_magic(member)
        stated, by_column, stated_dtype = np.lib.format.read_array_header_1_0(member)
        if (stated, stated_dtype) != (shape, dtype):
            raise ValueError(f"it is damaged: {name} is not {dtype} of shape {shape}")
        data = member.read(math.prod(shape) * stated_dtype.itemsize + 1)
    array = np.frombuffer(data, dtype).reshape(shape, order="F" if by_column else "C")
    return _checked(name, array.copy("K"), shape)


def _checked(name: str, array: np.ndarray, shape: tuple) -> np.ndarray:
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} should be finite numbers of shape {shape}")
    return array
