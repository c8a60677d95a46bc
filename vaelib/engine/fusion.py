"""Join neighbouring elementwise operations into single loops, and write those loops as Python."""

from collections import defaultdict
from typing import NamedTuple

from .lowering import Lowering, Value, in_order

OPERATORS = {"Add": " + ", "Sub": " - ", "Mul": " * ", "TrueDiv": " / ", "Pow": " ** "}
FUNCTIONS = {
    "Neg": "-{0}",
    "Sqr": "{0} * {0}",
    "Abs": "abs({0})",
    "Sqrt": "sqrt({0})",
    "Exp": "exp({0})",
    "Tanh": "tanh({0})",
    "Log1p": "log1p({0})",
    "Sign": "real({0} > 0) - real({0} < 0)",
    # The model needs no more. These are for those who change it, say to give the KL free bits.
    "Log": "log({0})",
    "Maximum": "maximum({0}, {1})",
    "Minimum": "minimum({0}, {1})",
    "Switch": "{1} if {0} else {2}",
    "EQ": "real({0} == {1})",
    "GE": "real({0} >= {1})",
    "GT": "real({0} > {1})",
    "LE": "real({0} <= {1})",
    "LT": "real({0} < {1})",
}
FUNCTIONS["Sgn"] = FUNCTIONS["Sign"]  # Theano's name


class Task(NamedTuple):
    """One kernel call. Elementwise tasks carry their source; the others have a ready kernel."""

    reads: list[Value]
    writes: list[Value]
    source: str = ""


def schedule(graph: Lowering, dtype: str) -> list[Task]:
    """The tasks of one step, in order. An update is written over the input that it replaces."""
    results = [*graph.updates.values(), *graph.outputs]
    values = in_order(results, lambda value: value.inputs)
    users = defaultdict(list)
    for value in values:
        for parent in value.inputs:
            users[parent].append(value)

    # Do everything as late as possible: then updates come last, when no one needs the old weights.
    depth: dict[Value, int] = {}
    for value in reversed(values):
        needs = [depth[user] + (not _fusable(value, user)) for user in users[value]]
        depth[value] = max([int(value in graph.outputs), *needs])
    groups = {value: [value] for value in values if value.inputs}
    for value in values:
        for parent in value.inputs:
            joins = _fusable(parent, value) and depth[parent] == depth[value]
            if joins and groups[parent] is not groups[value]:
                joined = groups[parent] + groups[value]
                groups.update(dict.fromkeys(joined, joined))

    replaces = {new: graph.inputs[name] for name, new in graph.updates.items()}
    tasks = []
    for last in sorted(groups, key=lambda value: -depth[value]):
        group = groups[last]
        if last.kind != "elementwise":
            tasks.append(Task(list(last.inputs), [last]))
        elif last is group[-1]:
            kept = [v for v in group if v in results or any(u not in group for u in users[v])]
            tasks.append(_fuse(kept, group, replaces, dtype))

    overwritten: set[Value] = set()
    for task in tasks:
        if overwritten.intersection(task.reads):
            raise NotImplementedError("An update needs the old value of another updated input.")
        overwritten.update(replaces[value] for value in task.writes if value in replaces)
    return tasks


def _fusable(parent: Value, user: Value) -> bool:
    return parent.kind == user.kind == "elementwise" and bool(parent.shape) == bool(user.shape)


def _fuse(kept: list[Value], group: list[Value], replaces: dict[Value, Value], dtype: str) -> Task:
    """One loop that computes `group` in registers and stores `kept`."""
    values = in_order(kept, lambda value: value.inputs if value in group else ())
    reads = [value for value in values if value not in group and value.kind != "constant"]
    buffer = {value: f"a{k}" for k, value in enumerate(reads + kept)}
    setup = [f"{name} = pointer(args[{k}], real)" for k, name in enumerate(buffer.values(), 1)]
    name = {value: f"v{k}" for k, value in enumerate(values)}
    body = []
    for value in values:
        operands = [name.get(parent, "") for parent in value.inputs]
        if value.kind == "constant":
            setup.append(f"{name[value]} = real({value.detail!r})")
        elif value not in group and not value.shape:
            setup.append(f"{name[value]} = {buffer[value]}[0]")
        elif value not in group:
            body.append(f"{name[value]} = {buffer[value]}[i]")
        elif value.detail in OPERATORS:
            body.append(f"{name[value]} = {OPERATORS[value.detail].join(operands)}")
        elif value.detail in FUNCTIONS:
            body.append(f"{name[value]} = {FUNCTIONS[value.detail].format(*operands)}")
        else:
            raise NotImplementedError(f"The compiled loop has no rule for {value.detail}.")
    for value in kept:
        if value in replaces:
            # Writing through the very pointer that was read lets LLVM vectorise the update.
            # An average that decays would end in denormal numbers, which are slow: make those zero.
            target, new = buffer.get(replaces[value], buffer[value]), name[value]
            body.append(f"{target}[i] = real(0) if abs({new}) < real(1e-30) else {new}")
        else:
            body.append(f"{buffer[value]}[i] = {name[value]}")
    maths = "vaelib.engine.vector_math" if dtype == "float32" else "math"
    lines = [
        f"from numpy import {dtype} as real, log, maximum, minimum, sqrt",
        f"from {maths} import exp, log1p, tanh",
        "from vaelib.engine.pointers import pointer",
        "def kernel(args):",
        *(f"    {line}" for line in setup),
        "    for i in range(args[0]):",
        *(f"        {line}" for line in body),
    ]
    return Task(reads, kept, "\n".join(lines) + "\n")
