"""Fill in a term's data and numbers, and have nbgrader take out the answers."""

import importlib
import json
import re
import secrets

import nbformat
import numpy as np
from nbgrader.converters import GenerateAssignment

from . import HERE, SETS
from .keys import Key
from .term import Term, write

SECONDS = 30


def release_all(term: Term, seed: int | None, seconds: int | None) -> None:
    settings = _settings(term, seed, seconds)
    keys = [importlib.import_module(f".keys.{name}", __package__).KEY for name in SETS]
    for key in keys:
        share, words = key.judge("train", key.solutions.train, settings["seed"])
        if share < 1:
            raise ValueError(f"Choose another seed. The worked answer to {key.name} fails: {words}")
    write(term.settings_file, json.dumps(settings))
    for key in keys:
        _write_source(term, key, **settings)
        term.run(GenerateAssignment, key.name)
        print(f"Hand out {term.notebook('release', key.name).parent}")
    print(f"The seed is {settings['seed']}. The answers are in {term.root / 'source'}")


def _settings(term: Term, seed: int | None, seconds: int | None) -> dict[str, int]:
    if seconds == 0:
        raise ValueError("A cell needs more than 0 seconds.")
    if term.settings_file.exists():
        earlier = term.settings()
        if seed not in (None, earlier["seed"]):
            raise ValueError(
                f"{term.root} has the seed {earlier['seed']}. A new seed needs a new folder."
            )
        return earlier | {"seconds": seconds or earlier["seconds"]}
    if term.root.exists() and any(term.root.iterdir()):
        raise FileExistsError(f"{term.root} has other files in it. Choose a new or empty folder.")
    return {"seed": secrets.randbits(32) if seed is None else seed, "seconds": seconds or SECONDS}


def _write_source(term: Term, key: Key, seed: int, seconds: int) -> None:
    data = key.data(seed)
    numbers = key.numbers(np.random.default_rng(seed))
    texts = {name: f"{number:.4g}" for name, number in numbers.items()} | {"seconds": str(seconds)}
    texts |= {name: f"{data[name]:.3f}".replace("-", "−") for name in ("truth", "target", "half")}
    notebook = nbformat.read(HERE / f"{key.name}.ipynb", 4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"@\{(\w+)\}", lambda found: texts[found[1]], cell.source)
    path = term.notebook("source", key.name)
    write(path, nbformat.writes(notebook))
    np.savez_compressed(path.with_name("data.npz"), **data)
