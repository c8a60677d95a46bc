"""Where a value's numbers are. A view has other addresses for the same memory, so it is free."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .values import LINE, Shape, compact, lane_axis


class Place(NamedTuple):
    """Columns that run along `axis`, with `stride` bytes between a column's numbers.

    `starts` has each column's address, and broadcasts to the shape. With no axis, each number is
    a column to itself.
    """

    shape: Shape
    starts: np.ndarray
    axis: int | None = None
    stride: int = 0

    def addresses(self) -> np.ndarray:
        """Of every number. The array broadcasts to the shape."""
        if self.axis is None:
            return self.starts
        return self.starts + _along(self.axis, self.shape) * self.stride

    def along(self, axis: int | None) -> "Place | None":
        """The same numbers as columns along another axis, if they are evenly spaced along it."""
        if axis == self.axis:
            return self
        starts, stride = self.starts, 0
        if axis is not None and starts.shape[axis] > 1:
            gaps = np.diff(starts, axis=axis)
            starts, stride = starts.take([0], axis), int(gaps.flat[0])
            if (gaps != stride).any():
                return None
        return Place(self.shape, self._replace(starts=starts).addresses(), axis, stride)

    def shuffled(self, order: tuple[int | None, ...], shape: Shape) -> "Place":
        kept = [axis for axis in order if axis is not None]
        starts = self.starts.transpose(kept + [k for k in range(len(self.shape)) if k not in kept])
        starts = starts.reshape([1 if k is None else self.starts.shape[k] for k in order])
        return Place(
            shape, starts, None if self.axis is None else order.index(self.axis), self.stride
        )

    def table(self, *groups: Iterable[int]) -> np.ndarray:
        """Addresses with one index for each group of axes. Other axes stay at their first place."""
        axes = [[*group] for group in groups]
        used = [axis for group in axes for axis in group]
        array = self.addresses() if self.axis in used else self.starts
        array = np.broadcast_to(array, self.shape)
        array = array.transpose(used + [k for k in range(len(self.shape)) if k not in used])
        first: tuple = (..., *[0] * (len(self.shape) - len(used)))
        return array[first].reshape([math.prod(self.shape[k] for k in group) for group in axes])


def scattered(addresses: np.ndarray, size: int) -> Place:
    """A place for any array of the addresses of numbers that take `size` bytes."""
    place = Place(addresses.shape, compact(addresses))
    # A column should have no gaps, whichever way that makes it run.
    axes = sorted(range(addresses.ndim), key=lambda k: -min(addresses.shape[k], LINE))
    found = (place.along(axis) for axis in axes if place.starts.shape[axis] > 1)
    return next((columns for columns in found if columns and columns.stride == size), place)


def _along(axis: int, shape: Shape) -> np.ndarray:
    return np.arange(shape[axis]).reshape([-1 if k == axis else 1 for k in range(len(shape))])


def pitch(length: int) -> int:
    """The numbers from one column of a buffer to the next. A long one starts on a cache line."""
    if length <= 2 * LINE:
        return length
    length += -length % LINE
    # Columns a large power of two apart would crowd into one part of the cache.
    return length + LINE * (length % 128 == 0)


class Buffer:
    """Memory for one shape, column by column. It has room to read a whole vector at its end."""

    def __init__(self, shape: Shape, dtype: str, axis: int | None = None) -> None:
        axis, size = lane_axis(shape) if axis is None else axis, np.dtype(dtype).itemsize
        gap = 1 if axis is None else pitch(shape[axis])
        others = [1 if k == axis else n for k, n in enumerate(shape)]
        columns = np.arange(math.prod(others)).reshape(others) * gap
        self.memory = np.zeros(columns.size * gap + 2 * LINE, dtype)
        strides = [size * gap * math.prod(others[k + 1 :]) for k in range(len(shape))]
        strides = [size if k == axis else stride for k, stride in enumerate(strides)]
        skip = -self.memory.ctypes.data % 64
        self.array: np.ndarray = np.ndarray(shape, dtype, self.memory, skip, strides)
        starts = np.asarray(self.array.ctypes.data + size * columns, np.int64)
        self.place = Place(shape, starts, axis, size)
