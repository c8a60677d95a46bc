"""Six small pictures of a model in training, quick enough to redraw many times a second."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from . import style

WIDTH, HEIGHT = 840, 460  # pixels
_LEFTS, _SIDE = (54, 332, 610), 216
_CLOUD_TOP, _CURVE_TOP, _CURVE_HEIGHT = 24, 304, 96
# Where the data are drawn, as fractions of the picture: left, top, width and height.
DATA_AREA = (_LEFTS[0] / WIDTH, _CLOUD_TOP / HEIGHT, _SIDE / WIDTH, _SIDE / HEIGHT)

_TERMS = {
    "elbo": ("The bound", style.BOUND),
    "reconstruction": ("Reconstruction term", style.RECONSTRUCTION),
    "kl": ("KL term", style.KL),
}
_KEY_LOOK: dict[str, Any] = {
    "fontsize": 9.5,
    "labelcolor": style.INK,
    "frameon": False,
    "borderaxespad": 0,
    "handlelength": 1.4,
    "handletextpad": 0.4,
}
_NEAR = 2.5  # Nats by which a chart will stretch to hold the previous run.
REACH = 3.5  # How far from zero the codes of a standard prior are drawn.
_BINS = np.linspace(-1, 1, 36)

Span = tuple[float, float]


@dataclass(frozen=True)
class Scene:
    """Everything in one frame. Points have shape (rows, 2); a row of NaN breaks a curve."""

    x: np.ndarray
    view: tuple[Span, Span]  # The horizontal and vertical limits of the data's pictures.
    reconstruction: np.ndarray
    curve: np.ndarray
    samples: np.ndarray
    codes: np.ndarray  # One draw from q(z|x) for each row: (rows, 1) or (rows, 2)
    prior: np.ndarray  # A curve: the density of one latent, or contours for two.
    epoch: int  # The moment shown, which may be before the end of `history`.
    epochs: int
    history: Any = None
    previous: Any = None  # The history to draw as a ghost.
    ceiling: float | None = None
    reach: float = REACH


def square_around(x: np.ndarray) -> tuple[Span, Span]:
    """Limits that show every row of `x`, with a margin, at one scale in both directions."""
    low, high = x.min(axis=0), x.max(axis=0)
    reach = 0.56 * (high - low).max() or 1.0
    across, up = (low + high) / 2
    return (across - reach, across + reach), (up - reach, up + reach)


class Dashboard:
    """Draws scenes as pixels. Axes and text are slow, so they are redrawn only if they change."""

    def __init__(self) -> None:
        self.figure = Figure((WIDTH / 100, HEIGHT / 100), dpi=100, facecolor="white")
        self.figure.set_layout_engine("none")
        self._canvas = FigureCanvasAgg(self.figure)
        self._framing: tuple = ()
        self._moving: list[Any] = []

        titles = "Data and reconstructions", "Samples from the model", "Codes against the prior"
        self._clouds = [self._axes(i, _CLOUD_TOP, _SIDE, title) for i, title in enumerate(titles)]
        data, samples, codes = self._clouds
        for ax in data, samples:
            ax.set(xlabel="x₁", ylabel="x₂")
        self._data = self._dots(data, style.DATA, 0.35)
        self._curve = self._line(data, style.INK, linewidth=1)
        self._reconstruction = self._dots(data, style.RECONSTRUCTION, 0.6)
        self._backdrop = self._dots(samples, style.FAINT, 0.35)
        self._samples = self._dots(samples, style.SAMPLE, 0.6)
        self._bars = codes.stairs(0 * _BINS[1:], _BINS, fill=True, color=style.CODE, animated=True)
        self._moving.append(self._bars)
        self._codes = self._dots(codes, style.CODE, 0.6)
        self._prior = self._line(codes, style.PRIOR, linewidth=1.6)

        self._charts, self._traces = {}, {}
        for i, (term, (title, colour)) in enumerate(_TERMS.items()):
            ax = self._charts[term] = self._axes(i, _CURVE_TOP, _CURVE_HEIGHT, title)
            ax.set(xlabel="epoch", ylabel="" if i else "nats a row")
            self._traces[term] = (
                self._line(ax, style.FAINT, linewidth=1.5),
                self._line(ax, colour, linewidth=1.5),
                self._line(ax, colour, marker="o", markersize=7, markeredgecolor="white"),
            )
            self._traces[term][-1].set_clip_on(False)
        self._ceiling = self._line(self._charts["elbo"], style.TRUTH, linewidth=1, linestyle="--")
        self._tighter = self._line(self._charts["elbo"], style.LIGHT, linewidth=1.5)
        self._tighter_key = self._charts["elbo"].legend(
            [Line2D([], [], color=style.LIGHT)],
            ["with K samples"],
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderpad=0.2,
            **_KEY_LOOK,
        )
        self._notes = {ax: self._note(ax) for ax in self.figure.axes}

    def draw(self, scene: Scene) -> np.ndarray:
        """The scene as RGBA pixels, which the next call overwrites."""
        self._frame(scene)
        self._data.set_data(scene.x.T)
        self._backdrop.set_data(scene.x.T)
        self._reconstruction.set_data(scene.reconstruction.T)
        self._curve.set_data(scene.curve.T)
        self._samples.set_data(scene.samples.T)
        self._place_codes(scene.codes, scene.reach * _BINS)
        self._prior.set_data(scene.prior.T)
        clouds = np.concatenate([scene.x, scene.reconstruction]), scene.samples, scene.codes
        for ax, points in zip(self._clouds, clouds, strict=True):
            outside = np.count_nonzero(~_inside(ax, points))
            self._notes[ax].set_text(f"{outside:,} outside" if outside else "")
        for term, (ghost, trace, dot) in self._traces.items():
            ghost.set_data(_series(scene.previous, term))
            series = _series(scene.history, term)
            trace.set_data(series)
            now = series.T[series[0] == scene.epoch]
            inside = _inside(self._charts[term], now)
            dot.set_data(now[inside].T)
            self._notes[self._charts[term]].set_text("" if inside.all() else "off the chart")
        self._tighter.set_data(_series(scene.history, "iwae"))
        level = np.nan if scene.ceiling is None else scene.ceiling
        self._ceiling.set_data(self._charts["elbo"].get_xlim(), [level, level])

        self._canvas.restore_region(self._background)
        for artist in self._moving:
            self.figure.draw_artist(artist)
        return np.asarray(self._canvas.buffer_rgba())

    def _place_codes(self, codes: np.ndarray, bins: np.ndarray) -> None:
        single = codes.shape[1] == 1
        self._bars.set_visible(single)
        self._codes.set_visible(not single)
        if single:
            counts = np.histogram(codes, bins)[0]
            self._bars.set_data(counts / max(len(codes), 1) / np.diff(bins), bins)
        else:
            self._codes.set_data(codes.T)

    def _frame(self, scene: Scene) -> None:
        """Redraw the axes, labels and key if this scene needs different ones."""
        single = scene.codes.shape[1] == 1
        last = max(scene.epochs, *(_series(run, "kl").shape[1] for run in _runs(scene)))
        spans = {term: _span(scene, term) for term in _TERMS}
        peak = scene.prior[:, 1].max(initial=0) if single else 0
        top = 0.9 if peak < 0.8 else _round_up(max(1.1 * peak, 2))
        weighted = getattr(scene.history, "iwae", None) is not None
        keyed = scene.previous is None, scene.ceiling is None, weighted
        framing = scene.view, single, scene.reach, top, last, spans, keyed
        if framing == self._framing:
            return
        for ax in self._clouds[:2]:
            ax.set(xlim=scene.view[0], ylim=scene.view[1])
        codes, edges = self._clouds[2], (-scene.reach, scene.reach)
        if single:
            codes.set(xlim=edges, ylim=(0, top), xlabel="z", ylabel="density")
        else:
            codes.set(xlim=edges, ylim=edges, xlabel="z₁", ylabel="z₂")
        for term, ax in self._charts.items():
            ax.set(xlim=(0, last), ylim=spans[term])
        self._curve.set_alpha(1 if single else 0.45)
        self._write_key(scene)
        self._tighter_key.set_visible(weighted)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self.figure.bbox)
        self._framing = framing

    def _write_key(self, scene: Scene) -> None:
        key: dict[str, Any] = {
            "data": Line2D([], [], color=style.DATA, marker="o", linestyle=""),
            "reconstructions": Line2D([], [], color=style.RECONSTRUCTION, marker="o", linestyle=""),
            "decoder's curve" if scene.codes.shape[1] == 1 else "decoder's grid": self._curve,
            "sampled codes": Patch(color=style.CODE),
            "prior": self._prior,
        }
        if scene.previous is not None:
            key["previous run"] = self._traces["elbo"][0]
        if scene.ceiling is not None:
            key["true density"] = self._ceiling
        self.figure.legends.clear()
        legend = self.figure.legend(
            key.values(), key, loc="lower center", ncols=len(key), columnspacing=0.9, **_KEY_LOOK
        )
        for handle in filter(None, legend.legend_handles):
            handle.set_animated(False)

    def _axes(self, column: int, top: int, height: int, title: str) -> Any:
        bottom = HEIGHT - top - height
        ax = self.figure.add_axes(
            (_LEFTS[column] / WIDTH, bottom / HEIGHT, _SIDE / WIDTH, height / HEIGHT)
        )
        # A given y spares Matplotlib from measuring every tick label to place the title.
        ax.set_title(title, loc="left", y=1, pad=5, fontsize=11, color=style.INK)
        ax.tick_params(labelsize=9, colors=style.INK, length=2.5, pad=2)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set_color(style.PRIOR)
        ax.xaxis.set_label_coords(0.5, -19 / height)
        ax.yaxis.set_label_coords(-39 / _SIDE, 0.5)
        for axis in ax.xaxis, ax.yaxis:
            axis.label.set(fontsize=10, color=style.INK)
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        return ax

    def _note(self, ax: Any) -> Text:
        """A place for a few words about what `ax` cannot show, level with its label."""
        y = ax.xaxis.label.get_position()[1]
        look = {"ha": "right", "va": "top", "size": 9, "color": style.INK, "style": "italic"}
        note = ax.text(1, y, "", transform=ax.transAxes, animated=True, **look)
        self._moving.append(note)
        return note

    def _line(self, ax: Any, colour: str, **look: Any) -> Line2D:
        (line,) = ax.plot([], [], color=colour, animated=True, **look)
        self._moving.append(line)
        return line

    def _dots(self, ax: Any, colour: str, alpha: float) -> Line2D:
        look = {"marker": "o", "markersize": 2.6, "markeredgewidth": 0, "linestyle": ""}
        return self._line(ax, colour, alpha=alpha, **look)


def _inside(ax: Any, points: np.ndarray) -> np.ndarray:
    """Which points lie within the limits. A single column is placed across."""
    low, high = np.array([ax.get_xlim(), ax.get_ylim()])[: points.shape[1]].T
    return ((low <= points) & (points <= high)).all(axis=1)


def _runs(scene: Scene) -> tuple[Any, Any]:
    return scene.history, scene.previous


def _series(history: Any, term: str) -> np.ndarray:
    """Epochs and values, shape (2, epochs)."""
    if getattr(history, term, None) is None:
        return np.empty((2, 0))
    return np.array([history.epoch, getattr(history, term)], dtype=float)


def _span(scene: Scene, term: str) -> Span:
    """Round limits for this run but its first and wildest epochs, and for the ghost if near."""
    values = [0.0, 1.0] if term == "kl" else [-0.9, 1.0]
    if term == "elbo" and scene.ceiling is not None:
        values.append(scene.ceiling + 0.1)
    if term == "elbo":
        values.append(_series(scene.history, "iwae")[1].max(initial=0))
    own, ghost = (_series(run, term)[1] for run in _runs(scene))
    own, ghost = (series[min(len(series) // 2, 20) :] for series in (own, ghost))
    if len(own):
        usual = np.quantile(own, 0.5, method="nearest")
        values.extend(own[abs(own - usual) <= max(abs(usual), 2 * _NEAR)])
    values.extend(ghost[(min(values) - _NEAR <= ghost) & (ghost <= max(values) + _NEAR)])
    return -_round_up(-min(values)), _round_up(max(values))


def _round_up(value: float) -> float:
    """The next of 0, 1, 2, 3, 4, 6, 10, 20 and so on, so that limits seldom change."""
    if value <= 1:
        return float(value > 0)
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 3, 4, 6, 10) if step * decade >= value)
