"""For a lesson that works on the learner's own files: plain stops, and a place for results."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython import get_ipython


class Stop(Exception):
    """Ends a cell, and Run All, with its message and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"Stopped. {self}"]


@contextmanager
def plain_stops(*needs: object) -> Iterator[None]:
    """Turn a refusal of the learner's file or settings into a `Stop`.

    Until such a block next succeeds, a cell that fails for want of its results points back to it.
    So does a later block if one of its `needs` is None.
    """
    if any(need is None for need in needs):
        raise RuntimeError("It has nothing to work on.")
    shell = get_ipython()
    if shell:
        shell.set_custom_exc((), None)
    try:
        yield
    except (ValueError, OSError) as error:
        reason = str(error)

        def point_back(shell: Any, kind: type, later: Exception, *_: Any, **__: Any) -> None:
            said = f"An earlier cell stopped, so mend that first: {reason}"
            if not isinstance(later, Stop):
                later = Stop(f"{said}\n(This cell's {kind.__name__}: {later})")
            shell.showtraceback((Stop, later, None))

        if shell:
            shell.set_custom_exc((Exception,), point_back)
        raise Stop(reason) from error


def new_folder(path: str | Path) -> Path:
    """Make the folder `path`, or if that name is taken the first free one of `path-2`, `path-3`…"""
    path = Path(path).expanduser()
    for number in itertools.count(1):
        folder = path.with_name(f"{path.name}-{number}") if number > 1 else path
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise type(error)(f"Cannot make the folder {folder}: {error.strerror}.") from error
    return folder
