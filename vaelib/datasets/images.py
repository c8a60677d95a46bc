"""Small grey images: the digits that come with the course, full MNIST and Fashion-MNIST.

Each loader returns `x, labels`. A row of `x` is one image, line after line, in float32 from
0 (paper) to 1 (ink). `part` is "train" or "test".
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import checks, idx

Folder = str | os.PathLike[str]

_FILES = {
    "train": ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    "test": ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
}
# Of the published .gz files, images and then labels, as TensorFlow Datasets lists them.
SHA256 = {
    "mnist": {
        "train": (
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        ),
        "test": (
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        ),
    },
    "fashion_mnist": {
        "train": (
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        ),
        "test": (
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        ),
    },
}
MNIST_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
FASHION_URL = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"


class Images(NamedTuple):
    x: np.ndarray
    labels: np.ndarray


def digits(part: str = "train") -> Images:
    """4,000 MNIST digits to train on, or 1,000 to test on. The labels run 0, 1, ..., 9, 0, 1, ...

    They are by Yann LeCun and Corinna Cortes, under CC BY-SA 3.0: see digit_files/LICENSE.txt.
    """
    return mnist(part, Path(__file__).with_name("digit_files"))


def mnist(part: str = "train", folder: Folder | None = None, *, url: str = MNIST_URL) -> Images:
    """MNIST's 60,000 or 10,000 digits, from the IDX files in `folder`.

    Without a folder they are downloaded from `url` once, and checked against their checksums.
    """
    return _load("mnist", part, folder, url)


def fashion_mnist(
    part: str = "train", folder: Folder | None = None, *, url: str = FASHION_URL
) -> Images:
    """Zalando's 60,000 or 10,000 pictures of clothes, found in the same way as by `mnist`."""
    return _load("fashion_mnist", part, folder, url)


def binarise(x: ArrayLike, *, seed: int | np.random.Generator | None = None) -> np.ndarray:
    """Zeros and ones in float32. Each value of `x` is the chance that its pixel becomes a one."""
    if isinstance(x, Images):
        raise ValueError("That is pictures and labels. Write x, labels = ..., then binarise(x).")
    chance = np.asarray(x)
    if chance.size:
        checks.brightness("Grey levels", chance)
    noise = checks.generator(seed).random(chance.shape, np.float32)
    return np.less(noise, chance, out=noise)


def _load(name: str, part: str, folder: Folder | None, url: str) -> Images:
    part = checks.choice("part", part, _FILES)
    if folder is None:
        sums = zip(_FILES[part], SHA256[name][part], strict=True)
        paths = [_fetch(name, f"{file}.gz", sha256, url) for file, sha256 in sums]
    else:
        paths = [idx.find(Path(folder).expanduser(), file) for file in _FILES[part]]
    images, labels = idx.read(paths[0], 3), idx.read(paths[1], 1)
    if len(images) != len(labels):
        raise ValueError(
            f"{paths[0]} has {len(images):,} images, but {paths[1]} has {len(labels):,} labels."
        )
    x = np.divide(images.reshape(len(images), -1), 255, dtype=np.float32)
    return Images(x, labels.astype(np.int64))


def _fetch(name: str, file: str, sha256: str, url: str) -> Path:
    import pooch  # Slow to import, and the lessons never download.

    cache = Path(os.environ.get("VAELIB_DATA") or pooch.os_cache("vaelib-data")) / name
    source = f"{url.rstrip('/')}/{file}"
    try:
        return Path(pooch.retrieve(source, f"sha256:{sha256}", file, cache))
    except OSError as error:
        if not hasattr(error, "response"):  # Not from the network: the disk's own words will do.
            raise
        reply = error.response
        cause = (
            "the connection failed. Are you offline?"
            if reply is None
            else f"the server answered {reply.status_code} {reply.reason}."
        )
        raise ConnectionError(
            f"Could not download {source}: {cause} If you can get the files another way, use "
            f"datasets.{name}(folder=...). datasets.digits() needs no download."
        ) from error
