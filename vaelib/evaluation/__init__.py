"""Judge a model: its scores, the baselines that it has to beat, and what looks wrong with it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
