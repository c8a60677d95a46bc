"""Problem sets, with their solutions, and the commands that hand them to nbgrader."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
SETS = sorted(path.stem for path in HERE.glob("set[0-9].ipynb"))
SEED = "HOMEWORK_SEED"  # The variable that tells a marking kernel the term's seed.
