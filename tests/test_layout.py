"""Imports run one way, and only the engine knows what runs the graph."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FLOORS = [
    "engine datasets",
    "layers noise distributions parts images objectives optimizers model queries"
    " linear_path tabular VAE",
    "training evaluation storage estimator fit minimise elbo log_likelihood",
    "plots",
    "widgets exercises course __main__ __init__",
]
FLOOR = {name: level for level, names in enumerate(FLOORS) for name in names.split()}


def imports(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("part", sorted(ROOT.glob("vaelib/[a-z]*")), ids=lambda part: part.stem)
def test_a_module_imports_nothing_above_it(part):
    for path in part.rglob("*.py") if part.is_dir() else [part]:
        for top, *rest in imports(path):
            if top == "vaelib" and rest:
                assert FLOOR[rest[0]] <= FLOOR[part.stem], f"{path.name} imports {rest[0]}"
            assert part.stem == "engine" or top not in ("theano", "pytensor", "llvmlite", "jax")


def test_nnvisual_stands_alone():
    assert "vaelib" not in {names[0] for names in imports(ROOT / "nnvisual.py")}
