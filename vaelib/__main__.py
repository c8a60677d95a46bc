"""Look after an installation of the course."""

import argparse
import sys
from pathlib import Path


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m vaelib", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("check", help="test the installation, and say how to mend it")
    commands.add_parser(
        "warm", help="do what is slow the first time, so that no lesson has to wait"
    )
    notebooks = commands.add_parser("notebooks", help="write the lessons that DIR lacks")
    notebooks.add_argument("folder", metavar="DIR", type=Path)
    export = commands.add_parser("export", help="write web pages and slides in DIR, or in site")
    export.add_argument("folder", metavar="DIR", type=Path, nargs="?", default="site")
    commands.add_parser("playground", help="open the playground as an app; takes Voilà's options")
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "playground":
        parser.error(f"unrecognized arguments: {' '.join(others)}")

    # Each command imports only what it needs, so that `check` runs when the rest is broken.
    try:
        if options.command == "check":
            from .course.check import check

            return 0 if check() else 1
        if options.command == "warm":
            from .course.warm import warm

            warm()
        elif options.command == "playground":
            from .course.app import serve

            serve(others)
        elif options.command == "notebooks":
            from .course.files import copy_lessons

            copy_lessons(options.folder.expanduser())
        else:
            from .course.site import write_site

            write_site(options.folder.expanduser())
    except ModuleNotFoundError as error:
        print(f"{error}. `python -m vaelib check` says what to install.", file=sys.stderr)
        return 1
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
