"""Time the everyday work around a model: python benchmarks/everyday.py

Each time is the best of up to five calls. Peak memory is how far one call raises the resident
size of a new process, and is measured only on Linux.
"""

import io
import multiprocessing
import re
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from vaelib import VAE, datasets, diagnose, engine, fit, load, plots, save, widgets
from vaelib.datasets import read_table

Work = Callable[[], Any]
Row = tuple[str, ...]
HEADER = ("Work", "Size", "Time", "Peer", "Peer's time", "Peak memory", "Peer's memory")
SIZES = (100, 1_000_000)
STATUS = Path("/proc/self/status")

plt.switch_backend("agg")
warnings.simplefilter("ignore", datasets.TableWarning)  # of the messy file's footer


def best_time(work: Work) -> str:
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 0.5):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    milliseconds = 1000 * min(times)
    return f"{milliseconds:,.{0 if milliseconds >= 10 else 1}f} ms"


def peak_memory(work: Work) -> str:
    if not STATUS.exists():
        return ""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return f"{pool.apply(_growth, [work]) / 1e6:,.0f} MB"


def _growth(work: Work) -> int:
    def resident(field: str) -> int:
        return 1024 * int(re.findall(rf"{field}:\s*(\d+)", STATUS.read_text())[0])

    before = resident("VmRSS")
    work()
    return resident("VmHWM") - before


def write_sample(path: Path, form: str, rows: int, columns: int) -> Work:
    """Write measurements, a count and a word in each row, and return pandas' way to read them."""
    rng, block = np.random.default_rng(0), min(rows, 100_000)
    table = pd.DataFrame(rng.normal(50, 20, (block, columns - 2)).round(4)).add_prefix("x")
    table = table.assign(k=rng.integers(0, 1000, block), word=rng.choice(["red", "blue"], block))
    if form == "xlsx":
        table.to_excel(path, index=False)
        return partial(pd.read_excel, path, engine="calamine")
    names, body = table.to_csv(index=False, lineterminator="\n").split("\n", 1)
    if form != "messy":
        path.write_text(f"{names}\n" + body * (rows // block))
        return partial(pd.read_csv, path)
    body = body.replace(",", ";").replace(".", ",") + "\n# a pause\n"
    path.write_text(f"A title\n{names.replace(',', ';')}\n{body * (rows // block)}Source: us\n")
    return partial(pd.read_csv, path, sep=";", decimal=",", skiprows=1, comment="#", nrows=rows)


def tables(folder: Path) -> Iterator[Row]:
    shapes = {
        "clean": [(100, 8), (100_000, 8), (1_000_000, 8)],
        "messy": [(100, 8), (100_000, 8), (1_000_000, 8)],
        "wide": [(100, 100), (1000, 3072)],
        "xlsx": [(100, 8), (20_000, 8)],
    }
    for form, sizes in shapes.items():
        for rows, columns in sizes:
            path = folder / ("table.xlsx" if form == "xlsx" else "table.csv")
            ours: Work = partial(read_table, path)
            theirs = write_sample(path, form, rows, columns)
            if ours().shape != theirs().shape:
                raise SystemExit(f"read_table and pandas disagree about the {form} file.")
            peer = {"xlsx": "`read_excel`", "messy": "`read_csv`, told the form"}
            memory = map(peak_memory, (ours, theirs)) if rows > 100 else ()
            yield (
                f"`read_table`, {form}",
                f"{rows:,} × {columns:,}",
                best_time(ours),
                peer.get(form, "`read_csv`"),
                best_time(theirs),
                *memory,
            )


def storage(folder: Path) -> Iterator[Row]:
    def load_arrays() -> object:
        with np.load(arrays) as file:
            return dict(file)

    path, arrays = folder / "model.vae", folder / "arrays.npz"
    for features, hidden, latent in (2, (16, 16), 1), (3072, (512, 512), 64):
        vae = VAE(features, latent, hidden=hidden)
        size = f"{sum(weights.size for weights in vae.params.values()):,} weights"
        theirs = partial(np.savez, arrays, *vae.params.values())
        yield "`save`", size, best_time(partial(save, vae, path)), "`savez`", best_time(theirs)
        yield "`load`", size, best_time(partial(load, path)), "`np.load`", best_time(load_arrays)


def to_png(draw: Callable[..., Any], *arguments: Any) -> None:
    draw(*arguments)
    plt.savefig(io.BytesIO(), format="png")
    plt.close()


def pictures_and_diagnosis() -> Iterator[Row]:
    plots.use_style()
    vae, small = VAE(2, 1), datasets.semicircle(1000, seed=0)
    history = fit(vae, small, progress=False)
    for rows in SIZES:
        x, samples = datasets.semicircle(rows, seed=1), vae.sample(rows, seed=0)
        epochs = np.linspace(0, len(history) - 1, rows).astype(int)
        terms = (history.reconstruction[epochs], history.kl[epochs], history.beta[epochs])
        drawings: dict[str, list[Any]] = {
            "points": [x],
            "compare": [x, vae.reconstruct(x), samples],
            "codes": [vae.encode(x)[0]],
            "history": [type(history)(np.arange(1, rows + 1), *terms)],
            "marginals": [x, samples],
        }
        for name, arguments in drawings.items():
            taken = best_time(partial(to_png, getattr(plots, name), *arguments))
            yield f"`plots.{name}` to PNG", f"{rows:,} rows", taken
        yield "`diagnose`", f"{rows:,} rows", best_time(partial(diagnose, vae, x))


def sliders() -> Iterator[Row]:
    """From a new value to the picture that is sent to the browser, in panels like the lessons'."""
    drawings = {
        "`points`, 1,000 rows": lambda value: plots.points(datasets.semicircle(1000, value)),
        "`bell_curve`": lambda value: plots.bell_curve(value, 1.0),
    }
    for name, draw in drawings.items():
        panel = widgets.explore(draw, value=widgets.slider("Value", 0.0, 1.0, 0.0, step=0.01))
        values = iter(np.arange(1, 100) / 100)

        def move(panel: Any = panel, values: Iterator[float] = values) -> None:
            panel.set(value=next(values))

        yield "A slider move", name, best_time(move)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        results = [*tables(Path(name)), *storage(Path(name)), *pictures_and_diagnosis(), *sliders()]
    print(f"{engine.NAME} {engine.VERSION}, NumPy {np.__version__}, pandas {pd.__version__}\n")
    for row in HEADER, ("---",) * len(HEADER), *results:
        print("|", " | ".join(row + ("",) * (len(HEADER) - len(row))), "|")
