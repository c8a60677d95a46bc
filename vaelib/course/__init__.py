"""The commands behind `python -m vaelib`: check, warm, copy and export the course."""

import os

# True only while a lesson is being tested. Its folded checks then run: `if CHECKING: assert ...`.
CHECKING = os.environ.get("VAELIB_CHECKING") == "1"
