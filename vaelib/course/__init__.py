"""The commands behind `python -m vaelib`: check, warm, copy and export the course."""

import os

import lazy_loader

# True only while a lesson is being tested. Its folded checks then run: `if CHECKING: assert ...`.
CHECKING = os.environ.get("VAELIB_CHECKING") == "1"

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["original"])
