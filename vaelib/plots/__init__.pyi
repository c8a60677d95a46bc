from . import style as style
from .distribution import codes as codes
from .distribution import density as density
from .learning_curves import history as history
from .scatter import compare as compare
from .scatter import points as points
from .scatter import projection as projection
from .style import use_style as use_style
