from .controls import choice as choice
from .controls import log_slider as log_slider
from .controls import slider as slider
from .explorer import explore as explore
