"""Set up the course in a private environment, then open or test it.

Anything that is not listed below is passed on to JupyterLab, Voilà, pytest or the command.
"""

# Keep this file readable by Python 3.6, so that an old Python gets an answer and not a SyntaxError.
import argparse
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WINDOWS = os.name == "nt"
COMMANDS = {
    "lab": ["jupyterlab", ".", "--LabApp.default_url=/lab/tree/notebooks/00_welcome.ipynb"],
    # Unlike JupyterLab, Voilà lets anybody in unless it is told to make a token.
    "playground": [
        "voila",
        "vaelib/widgets/app.ipynb",
        "--Voila.ip=127.0.0.1",
        "--Voila.auto_token=True",
    ],
    "test": ["pytest"],
    "check": ["vaelib", "check"],
    "export": ["vaelib", "export"],
    "setup": [],
}


class Environment:
    def __init__(self, theano: bool) -> None:
        self.suffix = "-theano" if theano else ""
        self.versions = ["3.11"] if theano else ["3.11", "3.12", "3.13"]
        self.folder = ROOT / f".venv{self.suffix}"
        self.python = self.folder / ("Scripts/python.exe" if WINDOWS else "bin/python")

        # Put this environment first, ahead of any other "python3" kernel that the user has.
        self.variables = dict(os.environ, VAELIB_ENGINE="theano" if theano else "pytensor")
        firsts = {"PATH": self.python.parent, "JUPYTER_PATH": self.folder / "share" / "jupyter"}
        for name, first in firsts.items():
            self.variables[name] = os.pathsep.join(filter(None, [str(first), os.getenv(name)]))
        if not os.access(Path.home(), os.W_OK):
            names = "JUPYTER_DATA_DIR JUPYTER_CONFIG_DIR IPYTHONDIR MPLCONFIGDIR VAELIB_CACHE"
            for name in names.split():
                self.variables.setdefault(name, str(self.folder / "home" / name.lower()))

    def version(self) -> str:
        """The environment's Python version, or "" if it is missing or half made."""
        code = "import sys; assert sys.prefix != sys.base_prefix; print(sys.version)"
        try:
            answer = subprocess.check_output([self.python, "-c", code], stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            return ""
        return ".".join(answer.decode().split(".")[:2])

    def create(self) -> None:
        have, want = "{}.{}".format(*sys.version_info), self.versions[-1]
        if have not in self.versions:
            python = f"py -{want}" if WINDOWS else f"python{want}"
            sys.exit(
                f"This works with Python {', '.join(self.versions)}, but you ran it with {have}.\n"
                f"Install Python {want} (https://www.python.org/downloads/), then run:\n"
                f"    {' '.join([python, *sys.argv])}"
            )
        venv.create(self.folder, clear=True, symlinks=not WINDOWS)

    def set_up(self, pinned: bool, wheels: Path) -> None:
        if self.version() not in self.versions:
            self.create()
        requirements = ROOT / f"requirements{self.suffix}.txt"
        lists = [requirements, *sorted(ROOT.glob("requirements/*.txt"))]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in lists)).hexdigest()
        # The stamp is written last, so only a set-up that finished has one.
        stamp, wanted = self.folder / "set-up", digest + " pinned" * pinned
        if stamp.exists() and stamp.read_text().startswith(wanted):
            return
        stamp.write_text("")

        print(f"Installing the course's packages in {self.folder.name} ...", flush=True)
        site = self.folder / ("Lib" if WINDOWS else f"lib/python{self.version()}") / "site-packages"
        site.mkdir(parents=True, exist_ok=True)
        # pip signs a package once all its files are in place, but trusts an unsigned one too.
        for record in site.glob("*.dist-info"):
            if not (record / "INSTALLER").exists():
                shutil.rmtree(record)
        # A relative path to the checkout survives a move, and any letters in the folder's name.
        (site / "vaelib.pth").write_text(os.path.relpath(ROOT, site) + "\n")
        self.run(["ensurepip"], "On Debian or Ubuntu, install the package python3-venv.")
        install = ["pip", "install", "--prefer-binary", "-r", requirements.name]
        install += ["-c", f"requirements/pinned{self.suffix}.txt"] if pinned else []
        install += ["--no-index", "--find-links", wheels.resolve().as_uri()] if wheels else []
        self.run(install, "Look at the network, the free disk space and any folder of wheels.")
        self.run(["vaelib", "warm"], f'For the cause, run: "{self.python}" -m vaelib check')
        stamp.write_text(wanted)

    def run(self, module: list, advice: str) -> None:
        if subprocess.call([self.python, "-m", *module], env=self.variables, cwd=ROOT):
            sys.exit(f"\nSet-up stopped at the error above. {advice}\nRun this again to carry on.")

    def hand_over(self, module: list) -> None:
        """Become the module's process, so that it hears Ctrl-C and gives the exit status."""
        command = [str(self.python), "-m", *module]
        sys.stdout.flush()
        os.chdir(ROOT)
        if not WINDOWS:
            os.execve(self.python, command, self.variables)
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command, env=self.variables))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        usage=f"python start.py [{' | '.join(COMMANDS)}] [options]",
        allow_abbrev=False,
    )
    parser.add_argument("--theano", action="store_true", help="use Theano, in .venv-theano")
    parser.add_argument("--pinned", action="store_true", help="install the pinned versions")
    parser.add_argument("--wheels", type=Path, metavar="DIR", help="install from DIR, offline")
    options, extra = parser.parse_known_args()
    command = extra.pop(0) if extra and not extra[0].startswith("-") else "lab"
    if command not in COMMANDS or (command == "setup" and extra):
        parser.error(f"there is no command {' '.join([command, *extra])!r}")
    if options.wheels and not options.wheels.is_dir():
        parser.error(f"there is no folder {options.wheels}")
    if command == "lab" and not WINDOWS and os.geteuid() == 0:
        extra.append("--allow-root")  # Containers often have no other user.

    environment = Environment(options.theano)
    environment.set_up(options.pinned, options.wheels)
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
