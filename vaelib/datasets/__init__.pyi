from .shapes import SHAPES as SHAPES
from .shapes import clusters as clusters
from .shapes import moons as moons
from .shapes import ring as ring
from .shapes import semicircle as semicircle
from .shapes import spiral as spiral
from .shapes import true_log_density as true_log_density
