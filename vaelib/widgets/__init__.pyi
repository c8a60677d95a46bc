from .controls import choice as choice
from .controls import log_slider as log_slider
from .controls import slider as slider
from .explorer import explore as explore
from .hello import Hello as Hello
from .playground import Playground as Playground
from .training_panel import TrainingPanel as TrainingPanel
from .upload import Upload as Upload
