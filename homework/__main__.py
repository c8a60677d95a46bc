"""Make the students' copies of the problem sets, and mark what they hand in."""

import argparse
import os
import sys
from pathlib import Path

from . import SETS


def whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python start.py homework", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    release = commands.add_parser("release", help="make a term's folder, with the students' copies")
    release.add_argument("term", type=Path, metavar="TERM")
    release.add_argument("--seed", type=whole, help="decides the data and numbers; default: random")
    release.add_argument("--seconds", type=whole, help="a cell's processor time; default: 30")
    mark = commands.add_parser("mark", help="write a table of marks, and a feedback page each")
    mark.add_argument("term", type=Path, metavar="TERM")
    mark.add_argument("set", choices=SETS)
    mark.add_argument("folder", type=Path, metavar="SUBMISSIONS")
    mark.add_argument("--jobs", type=whole, help="how many to mark at once; default: 2", default=2)
    options = parser.parse_args(arguments)

    # One thread gives the same rounding on every run, and the kernels inherit this.
    for library in "OMP", "OPENBLAS", "MKL":
        os.environ[f"{library}_NUM_THREADS"] = "1"
    try:
        from .term import Term

        term = Term(options.term.expanduser().resolve())
        if options.command == "release":
            from .release import release_all

            release_all(term, options.seed, options.seconds)
            return 0
        from .marking import mark_all

        return 0 if mark_all(term, options.set, options.folder.expanduser(), options.jobs) else 1
    except ModuleNotFoundError as error:
        print(f"{error}. Run: python start.py setup --with homework", file=sys.stderr)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
    except KeyboardInterrupt:
        print("\nStopped. Run this again to carry on.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
