"""Compile kernels with Numba, and keep them on disk in a cache that heals itself."""

import functools
import hashlib
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import filelock
import llvmlite.binding
import numba
import platformdirs

from .folders import writable

HERE = Path(__file__).parent
Kernel = tuple[str, str]  # A module's source, and the name of a function in it.

_loaded: dict[Kernel, Any] = {}


def preferred() -> Path:
    return Path(os.environ.get("VAELIB_CACHE") or platformdirs.user_cache_dir("vaelib", False))


@functools.cache
def folder() -> Path:
    """The cache: VAELIB_CACHE or the user's own or, if that is read-only, a temporary one."""
    return writable(preferred()).resolve()


def load(kernels: list[Kernel]) -> list[Any]:
    """A compiled function for each kernel. Says so if the wait may be long."""
    lock = filelock.FileLock(folder() / "lock")
    try:
        holding = lock.acquire(timeout=1)
    except filelock.Timeout:
        print("Waiting for another notebook or program to finish compiling.", flush=True)
        holding = lock.acquire()
    with holding:
        missing = [kernel for kernel in dict.fromkeys(kernels) if kernel not in _loaded]
        cold = [kernel for kernel in missing if not _is_whole(_home(kernel))]
        began, told = time.monotonic(), False
        for kernel in missing:
            if cold and not told and (len(cold) > 5 or time.monotonic() - began > 0.5):
                print("Compiling this kind of model. It takes a few seconds, once.", flush=True)
                told = True
            _loaded[kernel] = _compile(kernel, fresh=kernel in cold)
    return [_loaded[kernel] for kernel in kernels]


def _compile(kernel: Kernel, fresh: bool) -> Any:
    (source, name), home = kernel, _home(kernel)
    path = home / "kernel.py"
    if fresh:
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
    # Numba finds a cached function by its file, and its globals by the module's name.
    module = sys.modules[home.name] = type(sys)(home.name)
    exec(compile(source, path, "exec"), vars(module))
    # Sums may be reordered, so that they vectorise. A formula is kept as it was written.
    fastmath = {"contract", "reassoc"} if name.startswith("sum") else {"contract"}
    signature = numba.types.void(numba.types.CPointer(numba.types.int64))
    compiler = numba.cfunc(signature, cache=True, fastmath=fastmath, error_model="numpy")
    # NUMBA_CACHE_DIR would move the compiled code out of the seal's reach.
    config: Any = numba.config
    elsewhere, config.CACHE_DIR = config.CACHE_DIR, ""
    try:
        compiled = compiler(getattr(module, name))
    finally:
        config.CACHE_DIR = elsewhere
    if not compiled.cache_hits:
        (home / "seal").write_bytes(_digest(home))
    return compiled


def _home(kernel: Kernel) -> Path:
    key = hashlib.sha256(repr((kernel, _toolchain())).encode()).hexdigest()
    return folder() / f"kernel_{key[:20]}"


@functools.cache
def _toolchain() -> list:
    """Everything but a kernel's own source that decides its machine code."""
    sources = [(HERE / name).read_bytes() for name in ("cache.py", "pointers.py", "vector_math.py")]
    versions = [sys.version, numba.__version__, llvmlite.binding.get_host_cpu_name()]
    return [hashlib.sha256(source).hexdigest() for source in sources] + versions


def _is_whole(home: Path) -> bool:
    """The seal is written last, so damage and an unfinished compile both break it."""
    try:
        return (home / "seal").read_bytes() == _digest(home)
    except OSError:
        return False


def _digest(home: Path) -> bytes:
    files = [home / "kernel.py", *sorted(home.glob("__pycache__/*"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()
