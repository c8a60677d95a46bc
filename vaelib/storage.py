"""Save and load a model: one zip file of JSON and NumPy arrays. See docs/api.md."""

import contextlib
import json
import os
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from . import images, linear_path, parts
from .datasets import checks
from .datasets.files import replacing
from .datasets.scaling import Scaling, blocks
from .model import VAE, TrainingState, require_model
from .objectives import PREFIXES
from .optimizers import OPTIMIZERS
from .parts import Part

FORMAT, VERSION = "vaelib-model", 2
MAX_BYTES = 2_500_000_000  # Room for the largest model that VAE allows, with Adam's memory.
MAX_HEADER_BYTES = 20_000_000
SIZES = ("n_features", "n_latent", "hidden", "n_given", "scale", "variance_floor", "dtype")
UNITS = ("centre", "spread", "log_floor", "change")
# A saved model names these, and needs no code of its owner's to open.
SHIPPED: dict[str, type] = {
    part.__name__: part
    for part in (
        parts.Dense, parts.GaussianPosterior, parts.StandardPrior, parts.MixturePrior,
        parts.GaussianLikelihood, parts.BernoulliLikelihood, parts.CategoricalLikelihood,
        images.ConvEncoder, images.ConvDecoder, images.PixelLikelihood,
    )
}  # fmt: skip


def save(vae: VAE, path: str | os.PathLike) -> None:
    """Write `vae` to `path`. An earlier file there is replaced only by a complete new one."""
    require_model(vae, "save(vae, path)")
    if odd := vae.params.keys() ^ vae.shapes.keys():
        raise ValueError(f"vae.params and the model's parts disagree about a weight {min(odd)!r}.")
    progress = vae.progress
    header = {
        "format": FORMAT,
        "version": VERSION,
        "model": {key: getattr(vae, key) for key in SIZES},
        "parts": {role: _described(part) for role, part in vars(vae.networks).items()},
        "columns": vae.columns,
        "given_columns": vae.given_columns,
        "linear_path": bool(vae.linear_path),
        "untouched": vae.untouched,
        "progress": {key: getattr(progress, key) for key in ("epochs", "optimizer", "steps")},
    }
    if hasattr(vae, "schema"):  # Its columns decide its parts.
        from .tabular.records import record

        header |= {"parts": {}, "table": record(vae.schema)}
    if len(text := json.dumps(header, indent=None if "table" in header else 1)) > MAX_HEADER_BYTES:
        raise ValueError(f"The model's names and labels take over {MAX_HEADER_BYTES:,} bytes.")
    arrays = vae.weights | progress.memory | {k: getattr(vae.scaling, k) for k in UNITS}
    arrays |= {f"given:{key}": getattr(vae.given_scaling, key) for key in UNITS}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), text)
        for name, (shape, dtype) in _layout(vae).items():
            array = _checked(name, np.asarray(arrays[name], dtype), shape)
            with archive.open(_member(name), "w") as member:
                # NumPy's own writer would copy the numbers first.
                form = np.lib.format.header_data_from_array_1_0(array)
                np.lib.format.write_array_header_1_0(member, form)
                member.write(array.ravel("F" if form["fortran_order"] else "C").data)


def load(path: str | os.PathLike, **parts: Part) -> VAE:
    """Read a model that `save` wrote, on either engine. Nothing in the file is executed.

    So a file holds no code of yours. Pass such parts again: `load(path, likelihood=Poisson())`.
    """
    if unknown := parts.keys() - PREFIXES.keys():
        raise TypeError(f"load takes the parts {', '.join(PREFIXES)}, and no {unknown.pop()!r}.")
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
                return _read(archive, parts)
        except ValueError as error:
            raise ValueError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error.__cause__
        except (
            zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, RuntimeError, OSError,
            AttributeError,
            SyntaxError, tokenize.TokenError,  # From NumPy, on a damaged array header.
        ) as error:  # fmt: skip
            raise ValueError(f"Cannot load {path}: it is cut short or damaged ({error}).") from None


def _read(archive: zipfile.ZipFile, own: dict[str, Part]) -> VAE:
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

    vae, progress = _model(header, own), header["progress"]
    vae.progress = TrainingState(
        checks.whole("its epochs", progress["epochs"], 0),
        checks.choice("its optimizer", progress["optimizer"], OPTIMIZERS),
        checks.whole("its steps", progress["steps"], 0),
    )
    vae.columns = _names(header["columns"], vae.n_features)
    vae.given_columns = _names(header.get("given_columns"), vae.n_given)
    if header.get("linear_path"):
        vae.networks = linear_path.AroundPCA(**vars(vae.networks))
    layout = _layout(vae)
    arrays = {}
    if header["version"] == 1:  # It gave a constant column a density like any other.
        arrays["change"] = np.zeros(layout.pop("change")[0])
    fault = "a part has changed since it was saved" if own else "it is damaged"
    if own and (odd := {*archive.namelist()} ^ {"model.json", *map(_member, layout)}):
        raise ValueError(f"{fault}: only one of the two has {min(odd).removesuffix('.npy')}")
    vae.params = {}  # Their memory can serve the real ones.
    arrays |= {name: _array(archive, name, *form, fault) for name, form in layout.items()}
    vae.params = {name: arrays.pop(name) for name in vae.shapes}
    vae.linear_path = {name: arrays.pop(name) for name in layout if name.startswith("path:")}
    vae.first_weights = vae.fingerprint() if header.get("untouched") else None
    vae.scaling = _units(arrays, "")
    if vae.n_given:
        vae.given_scaling = _units(arrays, "given:")
    vae.progress.memory = arrays
    return vae


def _described(part: Part) -> dict[str, Any]:
    """A part's class, and those of its attributes that are plain numbers and text."""
    settings = {}
    for key, value in getattr(part, "__dict__", {}).items():
        with contextlib.suppress(TypeError):
            settings[key] = json.loads(json.dumps(value, default=np.generic.item))
    return {
        "class": type(part).__name__,
        "own": type(part) not in SHIPPED.values(),
        "settings": settings,
    }


class _Blank(np.random.Generator):
    """Spares the library's layers the drawing of weights that the file's will replace."""

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))

    def uniform(self, low: Any = 0, high: Any = 1, size: Any = None) -> Any:
        return np.zeros(size, np.float32)


def _model(header: dict, own: dict[str, Any]) -> VAE:
    """A new model with the file's structure. Version 1 states its parts by VAE's keywords."""
    described = header["parts"] if header["version"] > 1 else {}
    wanted = {role: described[role] for role in PREFIXES if described and described[role]["own"]}
    if extra := own.keys() - wanted.keys():
        raise ValueError(f"its {extra.pop()} is the library's, so pass none")
    if missing := [role for role in wanted if role not in own]:
        calls = ", ".join(f"{role}={_call(wanted[role])}" for role in missing)
        raise ValueError(
            f"it has parts that are not the library's. Define them, and pass them: "
            f"load(path, {calls})"
        )
    if "table" in header:
        from .tabular import TableVAE, records

        sizes = header["model"]
        schema = records.restored(header["table"])
        return TableVAE(schema, sizes["n_latent"], sizes["hidden"], _Blank())
    shipped = {
        role: SHIPPED[part["class"]](**part["settings"])
        for role, part in described.items()
        if role not in wanted
    }
    if not own:
        return VAE(**header["model"], **shipped, seed=_Blank())
    try:
        vae = VAE(**header["model"], **shipped, **own)
    except Exception as error:
        raise ValueError(f"a part that was passed failed, with {error!r}") from error
    for role, saved in wanted.items():
        if (passed := _described(own[role])) != saved:
            raise ValueError(f"its {role} was {_call(saved)}, but this one is {_call(passed)}")
    return vae


def _call(part: dict[str, Any]) -> str:
    return f"{part['class']}({', '.join(f'{k}={v!r}' for k, v in dict(part['settings']).items())})"


def _names(names: Any, count: int) -> tuple[str, ...] | None:
    if names is not None and len(names) != count:
        raise ValueError(f"it names {len(names)} columns of {count}")
    return None if names is None else tuple(map(str, names))


def _units(arrays: dict[str, np.ndarray], prefix: str) -> Scaling:
    units = Scaling(*(arrays.pop(prefix + key) for key in UNITS))
    if (units.spread <= 0).any() or (abs(units.change - 0.25) > 0.25).any():
        raise ValueError("it is damaged: a column's units are impossible")
    return units


def _layout(vae: VAE) -> dict[str, tuple[tuple, str]]:
    """The shape and dtype of every array in the file."""
    slots = OPTIMIZERS[vae.progress.optimizer].memory if vae.progress.steps else ()
    prefixes = ["", *(f"{slot}:" for slot in slots)]
    layout = {p + name: (shape, vae.dtype) for p in prefixes for name, shape in vae.shapes.items()}
    if isinstance(vae.networks, linear_path.AroundPCA):
        path = linear_path.shapes(vae.n_features, vae.n_latent)
        layout |= {name: (shape, vae.dtype) for name, shape in path.items()}
    if vae.n_given:
        layout |= {f"given:{key}": ((vae.n_given,), "float64") for key in UNITS}
    return layout | dict.fromkeys(UNITS, ((vae.n_features,), "float64"))


def _member(name: str) -> str:
    return name.replace(":", "/") + ".npy"


def _array(archive: zipfile.ZipFile, name: str, shape: tuple, dtype: str, fault: str) -> np.ndarray:
    """Read only as many bytes as the model's structure calls for, whatever the file claims."""
    with archive.open(_member(name)) as member:
        np.lib.format.read_magic(member)
        stated, by_column, stated_dtype = np.lib.format.read_array_header_1_0(member)
        if (stated, stated_dtype) != (shape, dtype):
            raise ValueError(f"{fault}: {name} is not {dtype} of shape {shape}")
        array = np.empty(shape, dtype, "F" if by_column else "C")
        room = array.ravel("K").view(np.uint8).data
        count = sum(member.readinto(room[part]) for part in blocks(len(room), 1))  # type: ignore[attr-defined]
        if count < len(room) or member.read(1):  # At its end, a member's checksum is tested.
            raise ValueError(f"it is damaged: {name} has the wrong length")
    return _checked(name, array, shape)


def _checked(name: str, array: np.ndarray, shape: tuple) -> np.ndarray:
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} should be finite numbers of shape {shape}")
    return array
