"""Set up the course in a private environment, then open or test it.

Anything that is not listed below is passed on to JupyterLab, Voilà, pytest or the command.
"""

# Keep this file readable by Python 3.6, so that an old Python gets an answer and not a SyntaxError.
import argparse
import hashlib
import os
import platform
import secrets
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WINDOWS = os.name == "nt"
INTEL_MAC = sys.platform == "darwin" and platform.machine() == "x86_64"
OLDEST, NEWEST_TRIED, NEWEST_ON_INTEL_MAC = (3, 11), (3, 15), (3, 13)
EXTRAS = ["torch", "homework"]
COMMANDS = {
    "lab": ["jupyterlab", str(ROOT), "--LabApp.default_url=/lab/tree/notebooks/00_welcome.ipynb"],
    "playground": ["vaelib", "playground"],
    "test": ["pytest"],
    "check": ["vaelib", "check"],
    "export": ["vaelib", "export"],
    "homework": ["homework"],
    "setup": [],
}


def dotted(version: tuple) -> str:
    return "{}.{}".format(*version)


def home_is_writable() -> bool:
    """Found by trying, because on Windows `os.access` ignores access control lists."""
    probe = Path.home() / f".{secrets.token_hex(8)}.probe"
    try:
        probe.mkdir()
        probe.rmdir()
    except OSError:
        return False
    return True


class Environment:
    def __init__(self, theano: bool) -> None:
        self.theano, self.suffix = theano, "-theano" if theano else ""
        self.newest = OLDEST if theano else NEWEST_ON_INTEL_MAC if INTEL_MAC else NEWEST_TRIED
        self.folder = ROOT / f".venv{self.suffix}"
        self.python = self.folder / ("Scripts/python.exe" if WINDOWS else "bin/python")
        # It lists what the last set-up installed, and is empty while a later one is unfinished.
        self.stamp = self.folder / "set-up"

        # Put this environment first, ahead of any other "python3" kernel that the user has.
        self.variables = dict(os.environ, VAELIB_ENGINE="theano" if theano else "pytensor")
        firsts = {"PATH": self.python.parent, "JUPYTER_PATH": self.folder / "share" / "jupyter"}
        for name, first in firsts.items():
            self.variables[name] = os.pathsep.join(filter(None, [str(first), os.getenv(name)]))
        at_home = home_is_writable()
        names = "JUPYTER_DATA_DIR JUPYTER_CONFIG_DIR IPYTHONDIR MPLCONFIGDIR"
        for name in [*names.split(), "VAELIB_DATA"]:
            if os.getenv(name):  # Set-up and each notebook run in different folders.
                self.variables[name] = str(Path(os.environ[name]).expanduser().absolute())
            elif not at_home and name in names:
                self.variables[name] = str(self.folder / "home" / name.lower())

    def ask(self, statement: str) -> str:
        """What this prints in the environment's Python, or "" if it is missing or half made."""
        code = f"import os, sys, sysconfig as c; assert sys.prefix != sys.base_prefix; {statement}"
        try:
            answer = subprocess.check_output(
                [self.python, "-I", "-c", code], stderr=subprocess.DEVNULL
            )
        except (OSError, subprocess.CalledProcessError):
            return ""
        return answer.decode().strip()

    def version(self) -> tuple:
        return tuple(map(int, self.ask("print(*sys.version_info[:2])").split()))

    def obstacle(self, version: tuple) -> str:
        """Why this Python cannot work, if that is known."""
        if self.theano and version != OLDEST:
            return f"Theano works only with Python {dotted(OLDEST)}"
        if version < OLDEST:
            return f"The course needs Python {dotted(OLDEST)} or newer"
        if INTEL_MAC and version > self.newest:
            return (
                "The course needs Numba, which on an Intel Mac (or with an Intel build of Python) "
                f"stops at Python {dotted(self.newest)}"
            )
        return ""

    def how_to_change_python(self) -> str:
        want = dotted(self.newest)
        python = f"py -{want}" if WINDOWS else f"python{want}"
        return (
            f"Install Python {want} (https://www.python.org/downloads/), then run:\n"
            f"    {' '.join([python, *sys.argv])}"
        )

    def create(self) -> None:
        """Make the environment with this Python, unless one is there that has been set up."""
        found, running = self.version(), tuple(sys.version_info[:2])
        if not self.obstacle(found) and (found == running or self.stamp.exists()):
            return
        if self.obstacle(running):
            sys.exit(
                f"{self.obstacle(running)}, but you ran this with {dotted(running)}.\n"
                + self.how_to_change_python()
            )
        venv.create(self.folder, clear=True, symlinks=not WINDOWS)

    def set_up(self, pinned: bool, extras: list, wheels: Path) -> None:
        self.create()
        lists = [ROOT / f"requirements{self.suffix}.txt", *sorted(ROOT.glob("requirements/*.txt"))]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in lists)).hexdigest()
        wanted = {digest, *extras, *["pinned"] * pinned}
        if self.stamp.exists():
            done = set(self.stamp.read_text().split())
            if wanted <= done:
                return
            if digest in done:
                wanted |= done
            self.stamp.write_text("")

        print(f"Installing the course's packages in {self.folder.name} ...", flush=True)
        site = self.folder / self.ask("print(os.path.relpath(c.get_path('purelib'), sys.prefix))")
        site.mkdir(parents=True, exist_ok=True)
        # pip signs a package once all its files are in place, but trusts an unsigned one too.
        for record in site.glob("*.dist-info"):
            if not (record / "INSTALLER").exists():
                shutil.rmtree(record)
        # A relative path to the checkout survives a move, and any letters in the folder's name.
        (site / "vaelib.pth").write_text(os.path.relpath(ROOT, site) + "\n")
        self.run(["ensurepip"], "On Debian or Ubuntu, install the package python3-venv.")
        self.install(wanted, wheels)
        self.run(["vaelib", "warm"], f'For the cause, run: "{self.python}" -m vaelib check')
        self.stamp.write_text(" ".join(sorted(wanted)))

    def install(self, wanted: set, wheels: Path) -> None:
        # Where a package's newest release has no wheel, pip is to go back and not to compile.
        # Theano itself has none, and needs no compiler.
        pip = ["pip", "install", "--prefer-binary" if self.theano else "--only-binary=:all:"]
        pip += ["-r", f"requirements{self.suffix}.txt"]
        pip += [f"--requirement=requirements/{name}.txt" for name in EXTRAS if name in wanted]
        pip += ["-c", f"requirements/pinned{self.suffix}.txt"] if "pinned" in wanted else []
        pip += ["--no-index", "--find-links", wheels.resolve().as_uri()] if wheels else []
        advice, version = "Look at the network, the disk and any folder of wheels.", self.version()
        if version > self.newest:
            news = f"Python {dotted(version)} is newer than any that the course has been tried on"
            print(f"{news}. Trying it.", flush=True)
            advice = f"{news}, and some packages may not be ready for it.\n"
            advice += self.how_to_change_python() + "\nOr it may be the network or the disk."
        elif "torch" in wanted and INTEL_MAC:
            advice = "PyTorch has no release for Intel Macs, so leave out --with torch."
        self.run(pip, advice)

    def run(self, module: list, advice: str) -> None:
        if subprocess.call([self.python, "-m", *module], env=self.variables, cwd=ROOT):
            sys.exit(f"\nSet-up stopped at the error above. {advice}\nRun this again to carry on.")

    def hand_over(self, module: list) -> None:
        """Become the module's process, so that it hears Ctrl-C and gives the exit status."""
        if module[0] == "pytest":
            command = [str(self.python), "-m", *for_the_checkout(module)]
            os.chdir(ROOT)
        else:  # Stay in the user's folder, but import nothing from it.
            command = [str(self.python), "-P", "-m", *module]
        sys.stdout.flush()
        if not WINDOWS:
            os.execve(self.python, command, self.variables)
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command, env=self.variables))


def for_the_checkout(module: list) -> list:
    """pytest runs in the checkout, so spell out the paths that mean the user's own folder."""
    outputs = ("--junitxml", "--junit-xml", "--log-file", "--basetemp")
    spelled = module[:1]
    for index, argument in enumerate(module[1:]):
        before, (option, equals, value) = module[index], argument.partition("=")
        file = argument.partition("::")[0]
        if equals and option in outputs:
            argument = f"{option}={Path(value).absolute()}"
        elif before in outputs or (before not in ("-k", "-m") and os.path.lexists(file)):
            argument = str(Path(file).absolute()) + argument[len(file) :]
        spelled.append(argument)
    return spelled


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        usage=f"python start.py [{' | '.join(COMMANDS)}] [options]",
        allow_abbrev=False,
        add_help=False,  # After a command, --help is that command's.
    )
    parser.add_argument("--theano", action="store_true", help="use Theano, in .venv-theano")
    parser.add_argument("--pinned", action="store_true", help="install the pinned versions")
    parser.add_argument(
        "--with", dest="extras", action="append", default=[], choices=EXTRAS, help="add an extra"
    )
    parser.add_argument("--wheels", type=Path, metavar="DIR", help="install from DIR, offline")
    options, extra = parser.parse_known_args()
    if extra[:1] in (["-h"], ["--help"]) or extra[-2:] in (["setup", "-h"], ["setup", "--help"]):
        parser.print_help()
        return
    command = extra.pop(0) if extra and not extra[0].startswith("-") else "lab"
    if command not in COMMANDS or (command == "setup" and extra):
        parser.error(f"there is no command {' '.join([command, *extra])!r}")
    if options.wheels and not options.wheels.is_dir():
        parser.error(f"there is no folder {options.wheels}")
    if command == "lab" and not WINDOWS and os.geteuid() == 0:
        extra.append("--allow-root")  # Containers often have no other user.

    environment = Environment(options.theano)
    environment.set_up(options.pinned, options.extras, options.wheels)
    if command != "setup":
        environment.hand_over(COMMANDS[command] + extra)
    print("The course is set up.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run this again to carry on.")
    except OSError as error:
        sys.exit(f"{error}\nThe course needs a folder that you can write to, with 2 GB free.")
