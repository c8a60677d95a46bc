import math

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

RIGHT = {
    "round_trip": [
        lambda x, encode, decode: decode(next(iter(encode(x)))),
        lambda x, encode, decode: [decode(encode([row])[0])[0] for row in x],
        lambda x, encode, decode: decode(encode(x)[0].reshape(-1, 1)),
    ],
    "distance": [
        lambda a, b: [math.dist(p, q) for p, q in zip(a, b, strict=True)],
        lambda a, b: np.linalg.norm(b - a, axis=-1),
        lambda a, b: np.diag(cdist(a, b)),
    ],
    "nearest_on_curve": [
        lambda x, curve: curve[KDTree(curve).query(x)[1]],
        lambda x, curve: [min(curve, key=lambda c: math.dist(c, p)) for p in x],
        lambda x, curve: curve[((curve**2).sum(1) - 2 * x @ curve.T).argmin(1)],
    ],
}
WRONG = {
    "round_trip": [
        (lambda x, encode, decode: decode(encode(x)[-1]), "standard deviation"),
        (lambda x, encode, decode: decode(encode(x)), "stopped"),
        (lambda x, encode, decode: decode(np.random.normal(*encode(x))), "two answers"),
    ],
    "distance": [
        (lambda a, b: -np.linalg.norm(a - b, axis=1), "wrong sign"),
        (lambda a, b: np.hypot(*(a - b).T[:2]), "was expected"),
        (lambda a, b: np.sqrt((a - b) ** 2).sum(1), "taxi"),
    ],
    "nearest_on_curve": [
        (lambda x, curve: KDTree(curve).query(x)[1], "row numbers"),
        (lambda x, curve: KDTree(curve).query(x)[0], "the distances"),
        (lambda x, curve: curve[cdist(x, curve, "cityblock").argmin(1)], "absolute"),
        (lambda x, curve: curve[cdist(x, curve).argmin(1) * 1.0], "IndexError"),
    ],
}
