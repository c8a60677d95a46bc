"""One look for every figure: a colour for each role, and type that reads on a projector.

The colours are Okabe and Ito's, which stay distinct under the common colour blindnesses.
"""

import matplotlib as mpl
from matplotlib.rcsetup import cycler

DATA = "#0072B2"  # blue
RECONSTRUCTION = "#D55E00"  # vermilion
SAMPLE = "#009E73"  # green
CODE = "#E69F00"  # orange: codes, and the encoder's Gaussian q(z|x)
KL = "#CC79A7"  # purple
BOUND = DATA
LIGHT = "#56B4E9"  # sky blue: a second series beside DATA
PRIOR = "#777777"
TRUTH = "#000000"  # exact answers
FAINT = "#BBBBBB"  # context, joining lines and guides
INK = "#333333"  # text and axes

# For series that have no role, in order.
CYCLE = (DATA, RECONSTRUCTION, SAMPLE, CODE, KL, LIGHT, TRUTH, PRIOR)
VALUE_MAP = "viridis"  # points coloured by a number
DENSITY_MAP = "Blues"


def use_style() -> None:
    """Give all later Matplotlib figures the course's look."""
    mpl.rcParams.update(
        {
            "figure.figsize": (7, 4),
            # Wide figures fill a notebook's column, and their PNGs stay small.
            "figure.dpi": 84,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.size": 13,
            "text.color": INK,
            "axes.prop_cycle": cycler(color=CYCLE),
            "axes.titlesize": 14,
            "axes.titlelocation": "left",
            "axes.edgecolor": INK,
            "axes.labelcolor": INK,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "xtick.color": INK,
            "ytick.color": INK,
            "xtick.labelsize": 12,
            "ytick.labelsize": 12,
            "lines.linewidth": 2,
            "legend.frameon": False,
            "legend.fontsize": 12,
            "image.cmap": VALUE_MAP,
        }
    )


def literal(text: object) -> str:
    """A user's label, marked so that Matplotlib shows it exactly as it was typed.

    Left alone, text between dollar signs is parsed as a formula, and legends skip a label that
    starts with an underscore (hence the zero-width space).
    """
    escaped = str(text).replace("$", r"\$")
    return "\u200b" + escaped if escaped.startswith("_") else escaped
