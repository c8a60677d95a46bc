"""Serve the playground as an app, in Voilà."""

from pathlib import Path
from typing import Any

from traitlets.config import Config
from voila.app import Voila

NOTEBOOK = Path(__file__).resolve().parents[1] / "widgets" / "app.ipynb"


def serve(arguments: list[str]) -> None:
    """Run until interrupted. `arguments` are Voilà's own options, and overrule those here."""
    config = Config()
    config.Voila.notebook_path = str(NOTEBOOK)
    # Voilà would run any voila.py in the working folder, as its configuration.
    config.Voila.config_file_paths = [str(NOTEBOOK.parent)]
    # Unlike JupyterLab, Voilà lets anybody in unless it is told to make a token.
    config.Voila.ip = "127.0.0.1"
    config.Voila.auto_token = True
    config.VoilaConfiguration.prelaunch_hook = _set_xsrf_cookie
    # A page that crashes, or is closed while it loads, never asks for its kernel to stop.
    # A kernel with an open page is spared.
    config.MappingKernelManager.cull_idle_timeout = 120
    config.MappingKernelManager.cull_interval = 20
    Voila.launch_instance(arguments, config=config)


def _set_xsrf_cookie(request: Any, **_: Any) -> None:
    """A page needs this cookie to stop its kernel as it closes, but Voilà never sets it."""
    request.xsrf_token  # noqa: B018 - reading it sets the cookie
