from . import baselines as baselines
from .diagnosis import diagnose as diagnose
from .quadrature import exact_log_likelihood as exact_log_likelihood
from .scores import elbo as elbo
from .scores import log_likelihood as log_likelihood
