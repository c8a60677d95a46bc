"""The Palmer penguins, by Horst, Hill and Gorman, under CC0: see penguin_files/LICENSE.txt."""

from pathlib import Path

# A file for `read_table`: 344 birds, with measurements, categories and a few gaps.
PENGUINS = Path(__file__).with_name("penguin_files") / "penguins.csv"
