"""The playground's buttons and controls, and where they sit. They do nothing by themselves."""

import ipywidgets

from .. import datasets
from .controls import choice, slider
from .layout import classed, frame, group, training_controls
from .settings import DRAWN, LIVE, Settings

_BUTTONS = {
    "start": ("Start", "play", "Train, and watch it happen"),
    "pause": ("Pause", "pause", "Stop training for now"),
    "step": ("Step", "step-forward", "Train for one epoch"),
    "finish": ("Jump to end", "fast-forward", "Train to the last epoch without the animation"),
    "reset": ("Reset", "undo", "Go back to the untrained model"),
    "erase": ("Erase drawing", "eraser", "Remove the points that you drew"),
}


class Console:
    def __init__(self) -> None:
        usual = Settings()
        shapes = {name.capitalize(): name for name in datasets.SHAPES} | {"Draw your own": DRAWN}
        self.controls = {
            "dataset": choice("Data set", shapes, usual.dataset),
            "noise": slider("Noise", 0.01, 0.15, usual.noise, step=0.01, live=False),
            "n_latent": choice("Latent size", [1, 2], usual.n_latent),
            "width": slider("Width", 2, 64, usual.width, live=False),
            "prior": choice("Prior", {"Standard": "standard", "Learned mixture": "mixture"}),
            "samples": choice("Samples K", [1, 5, 20], usual.samples),
            "seed": slider("Seed", 0, 20, usual.seed, live=False),
            **training_controls(usual.learning_rate, usual.epochs, usual.optimizer),
            "beta": slider("β (KL weight)", 0.0, 5.0, usual.beta, step=0.1, live=False),
            "epoch": slider("Look back", 0, usual.epochs),
        }
        self.controls["epoch"].readout = False
        self.controls["epoch"].layout.width = "auto"
        self.buttons = {
            name: ipywidgets.Button(description=label, icon=icon, tooltip=tip)
            for name, (label, icon, tip) in _BUTTONS.items()
        }
        self.show_code = classed(ipywidgets.ToggleButton(description="Show as code"), "last")
        self.code = classed(ipywidgets.HTML(), "code")
        self.status = classed(ipywidgets.HTML(), "status")

    def around(
        self, image: ipywidgets.Image, pad: ipywidgets.DOMWidget, alert: ipywidgets.HTML
    ) -> ipywidgets.VBox:
        """The whole panel, with `pad` laid over `image`."""
        live = [self.controls[name] for name in LIVE]
        names = "dataset", "noise", "n_latent", "width", "prior", "samples", "optimizer", "seed"
        fresh = [self.controls[name] for name in names]
        groups = [
            group("These act during a run", live, columns=1),
            group("These start a new run", fresh, columns=2, label_width=76),
        ]
        return frame(
            classed(ipywidgets.Box(groups), "row"),
            classed(ipywidgets.Box([*self.buttons.values(), self.show_code]), "row"),
            self.code,
            alert,
            self.status,
            classed(ipywidgets.Box([image, pad]), "stage"),
            self.controls["epoch"],
        )
