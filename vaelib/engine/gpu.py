"""Run a step on a GPU: PyTensor's JAX linker translates the graph, and `lax.scan` repeats it."""

import functools
import importlib
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .compiler.lowering import Lowering
from .library import NAME, T, Tensor
from .loop import Arrays, Result, Step


def find_gpu() -> Any:
    if NAME != "pytensor":
        raise RuntimeError("device='gpu' needs PyTensor, but this is running on Theano.")
    try:
        import jax

        return jax.devices("gpu")[0]
    except ImportError:
        raise RuntimeError(
            "device='gpu' needs JAX. In the course's folder, run: pip install \".[gpu]\""
        ) from None
    except RuntimeError:
        raise RuntimeError(
            "device='gpu' was asked for, but JAX finds no GPU. It needs an NVIDIA card, its "
            "driver, and the CUDA build of JAX (pip install \".[gpu]\"). Or use device='cpu'."
        ) from None


class JaxLoop:
    """A `Loop` that keeps its tables, and the weights that it returns, on the device."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.device = find_gpu()
        import jax

        self.step, self.scan = step, _scan(step)
        with jax.enable_x64(step.dtype == "float64"):
            self.tables = jax.device_put(dict(tables), self.device)

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray, update: bool = True) -> Result:
        import jax

        step, pieces, first_row = self.step, [], 0
        with (
            jax.enable_x64(step.dtype == "float64"),
            jax.default_matmul_precision("float32"),
            warnings.catch_warnings(),
        ):
            # Constants such as 0.999 are float64 in the graph, and are meant to be narrowed.
            warnings.filterwarnings("ignore", "Explicitly requested dtype")
            state = {name: self._typed(name, x) for name, x in step.values(held).items()}
            state = jax.device_put(state, self.device)
            # A scan needs one batch size, so a short batch gets a scan of its own.
            for steps in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes)) + 1):
                rows = first_row + np.arange(sizes[steps].sum()).reshape(len(steps), -1)
                first_row += rows.size
                fed = {
                    name: self._typed(name, feeds[name][rows if variable.ndim else steps])
                    for name, variable in step.fed.items()
                }
                state, *piece = self.scan(state, fed, self.tables)
                pieces.append(piece)
        terms, finite = zip(*jax.device_get(pieces), strict=True)
        joined = ([y.reshape(-1, *y.shape[2:]) for y in ys] for ys in zip(*terms, strict=True))
        outputs = [np.concatenate(parts) for parts in joined]
        return Result({name: state[name] for name in step.updates}, outputs, all(finite))

    def _typed(self, name: str, array: Any) -> Any:
        whole = name in self.tables or "int" in self.step.variables[name].dtype
        dtype = "int32" if whole else self.step.dtype
        return array if array.dtype == dtype else array.astype(dtype)


@functools.lru_cache(maxsize=16)
def _scan(step: Step) -> Callable:
    import jax

    def one(state: dict, fed: dict, tables: dict) -> tuple:
        shapes = {name: x.shape for name, x in (state | fed).items()}
        shapes |= {name: fed[name].shape + table.shape[1:] for name, table in tables.items()}
        return step.apply(step.link("jax", _sizes(step, shapes)).vm.jit_fn, state, fed, tables)

    # Loading the linker switches JAX to 64 bits for the whole process. Switch it back.
    x64 = jax.config.jax_enable_x64
    importlib.import_module("pytensor.link.jax.dispatch")
    jax.config.update("jax_enable_x64", x64)

    def scan(state: dict, feeds: dict, tables: dict) -> tuple:
        outputs: list
        state, outputs = jax.lax.scan(functools.partial(one, tables=tables), state, feeds)
        finite = [jax.numpy.isfinite(array).all() for array in [*state.values(), *outputs]]
        return state, outputs, jax.numpy.stack(finite).all()

    return jax.jit(scan)


def _sizes(step: Step, shapes: dict) -> dict[Tensor, Tensor]:
    """JAX needs every size and range as a constant. The compiler's first stage works them out."""
    try:
        known = Lowering(step, shapes).known
    except NotImplementedError:
        return {}
    whole = (x for x in known if isinstance(x.type, T.TensorType) and x.dtype.startswith("int"))
    found = (x for x in whole if x.owner and isinstance(known[x], np.ndarray | np.integer))
    return {x: T.constant(np.array(known[x], x.dtype)) for x in found}
