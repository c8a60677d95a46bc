"""Digits and clothes: the shipped set, folders of IDX files, and downloads from a local server."""

import functools
import gzip
import hashlib
import socket
import struct
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from vaelib import datasets
from vaelib.datasets import idx, images

PIXELS = np.random.default_rng(0).integers(256, size=(5, 3, 4), dtype=np.uint8)
LABELS = np.array([7, 2, 1, 0, 4], np.uint8)
IMAGE_FILE, LABEL_FILE = "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"
quick = settings(derandomize=True, deadline=None, max_examples=40)


def as_idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_set(folder, image_file=IMAGE_FILE, label_file=LABEL_FILE, pack=bytes):
    for name, array in [(image_file, PIXELS), (label_file, LABELS)]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(pack(as_idx(array)))


def assert_is_the_set(loaded):
    np.testing.assert_allclose(loaded.x, PIXELS.reshape(5, 12) / 255, rtol=1e-6)
    assert loaded.labels.tolist() == [7, 2, 1, 0, 4]


def test_the_shipped_digits_are_balanced_and_held_out():
    (train, train_labels), (test, test_labels) = datasets.digits(), datasets.digits("test")
    assert train.shape == (4000, 784) and test.shape == (1000, 784)
    assert train.dtype == np.float32 and (train.min(), train.max()) == (0, 1)
    assert train_labels.tolist() == [*range(10)] * 400
    assert test_labels.tolist() == [*range(10)] * 100
    assert len({row.tobytes() for row in [*train, *test]}) == 5000


def test_the_shipped_labels_belong_to_their_upright_images():
    (train, train_labels), (test, test_labels) = datasets.digits(), datasets.digits("test")
    means = np.array([train[train_labels == digit].mean(axis=0) for digit in range(10)])
    nearest = np.linalg.norm(test[:, None] - means, axis=2).argmin(axis=1)
    assert np.mean(nearest == test_labels) > 0.75
    one = means[1].reshape(28, 28)
    assert one[:, 14].sum() > 2 * one[14].sum()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "spelling",
    [
        "t10k-{}-idx{}-ubyte",
        "t10k-{}-idx{}-ubyte.gz",
        "t10k-{}.idx{}-ubyte",
        "T10K_{}_IDX{}_UBYTE.GZ",
        "emnist-digits-test-{}-idx{}-ubyte.gz",
        "t10k-{0}-idx{1}-ubyte/t10k-{0}-idx{1}-ubyte",
        "t10k-{0}-idx{1}-ubyte/t10k-{0}.idx{1}-ubyte",
    ],
)
def test_a_folder_loads_however_its_files_are_named_and_packed(tmp_path, spelling, pack):
    write_set(tmp_path, spelling.format("images", 3), spelling.format("labels", 1), pack)
    assert_is_the_set(datasets.mnist("test", tmp_path))
    assert_is_the_set(datasets.fashion_mnist("test", str(tmp_path)))


def test_copies_of_one_set_may_share_a_folder_but_two_sets_may_not(tmp_path):
    write_set(tmp_path)
    write_set(tmp_path, f"{IMAGE_FILE}.gz", f"{LABEL_FILE}.gz", gzip.compress)
    (tmp_path / f"._{IMAGE_FILE}").write_bytes(b"what macOS leaves on a shared drive")
    assert_is_the_set(datasets.mnist("test", tmp_path))
    write_set(tmp_path, f"fashion-{IMAGE_FILE}", f"fashion-{LABEL_FILE}")
    with pytest.raises(ValueError, match=r"several sets.*fashion-t10k"):
        datasets.mnist("test", tmp_path)


def test_what_is_missing_is_named(tmp_path):
    write_set(tmp_path)
    with pytest.raises(FileNotFoundError, match="no file called train-images-idx3-ubyte"):
        datasets.mnist("train", tmp_path)
    with pytest.raises(FileNotFoundError, match="is not a folder"):
        datasets.mnist("test", tmp_path / IMAGE_FILE)
    with pytest.raises(ValueError, match="part must be one of 'train', 'test'"):
        datasets.mnist("valid", tmp_path)


GOOD = as_idx(PIXELS)
BAD = {
    "empty": (b"", "cut short"),
    "half a header": (GOOD[:9], "cut short"),
    "cut": (GOOD[:-1], "has 59 of its 60 values"),
    "cut, then packed": (gzip.compress(GOOD[:-1]), "has 59 of its 60 values"),
    "packed, then cut": (gzip.compress(GOOD)[:-4], "damaged or cut short"),
    "wrong gzip checksum": (gzip.compress(GOOD)[:-8] + bytes(8), "damaged"),
    "too long": (gzip.compress(GOOD + bytes(10**6)), "goes on past the 60 values"),
    "a web page": (b"<!DOCTYPE html><title>Sign in</title>", "not an IDX file"),
    "labels": (as_idx(LABELS), "not an IDX file of 8-bit images"),
    "floats": (b"\0\0\x0d" + GOOD[3:], "not an IDX file of 8-bit images"),
    "huge": (GOOD[:4] + b"\xff" * 12, "may hold 1 to 600,000,000"),
    "no images": (as_idx(PIXELS[:0]), "declares 0 values"),
    "another count": (as_idx(PIXELS[:4]), "has 4 images, but .* has 5 labels"),
}


@pytest.mark.parametrize(("content", "message"), BAD.values(), ids=BAD)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    write_set(tmp_path)
    (tmp_path / IMAGE_FILE).write_bytes(content)
    with pytest.raises(ValueError, match=f"{IMAGE_FILE} .*{message}"):
        datasets.mnist("test", tmp_path)


@quick
@given(arrays(np.uint8, array_shapes(min_dims=3, max_dims=3)), st.booleans(), st.data())
def test_a_whole_file_reads_back_and_no_part_of_one_does(tmp_path_factory, array, packed, data):
    path = tmp_path_factory.getbasetemp() / "images"
    content = gzip.compress(as_idx(array)) if packed else as_idx(array)
    path.write_bytes(content)
    np.testing.assert_array_equal(idx.read(path, 3), array)
    path.write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(ValueError, match="images"):
        idx.read(path, 3)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VAELIB_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path, monkeypatch, cache):
    """Publishes the small set, whose checksums stand in for those of the real files."""
    site = tmp_path / "site"
    names = f"{IMAGE_FILE}.gz", f"{LABEL_FILE}.gz"
    write_set(site, *names, gzip.compress)
    sums = tuple(hashlib.sha256((site / name).read_bytes()).hexdigest() for name in names)
    for known in images.SHA256.values():
        monkeypatch.setitem(known, "test", sums)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        server.site, server.url = site, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def offline(cache):
    """The address of a port of our own on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}/"


def test_a_download_is_kept_for_use_offline_and_apart_from_the_other_set(server, offline):
    assert_is_the_set(datasets.mnist("test", url=server.url))
    assert_is_the_set(datasets.mnist("test", url=offline))
    with pytest.raises(ConnectionError, match=r"Are you offline\?.*fashion_mnist\(folder="):
        datasets.fashion_mnist("test", url=offline)
    assert_is_the_set(datasets.fashion_mnist("test", url=server.url))


def test_a_damaged_copy_is_downloaded_again(server, cache):
    datasets.mnist("test", url=server.url)
    (cache / "mnist" / f"{IMAGE_FILE}.gz").write_bytes(b"damaged")
    assert_is_the_set(datasets.mnist("test", url=server.url))


def test_a_download_with_another_checksum_is_refused_and_not_kept(server, cache):
    (server.site / f"{IMAGE_FILE}.gz").write_bytes(gzip.compress(as_idx(255 - PIXELS)))
    with pytest.raises(ValueError, match=f"SHA256 .*{IMAGE_FILE}.* does not match"):
        datasets.mnist("test", url=server.url)
    assert not list((cache / "mnist").iterdir())


def test_a_file_that_the_server_lacks_is_not_blamed_on_being_offline(server):
    with pytest.raises(ConnectionError, match=r"train-images.*the server answered 404"):
        datasets.mnist("train", url=server.url)


def test_a_cache_that_cannot_be_made_is_not_blamed_on_the_network(server, cache):
    cache.write_text("a file in the way")
    with pytest.raises(OSError, match="cache") as caught:
        datasets.mnist("test", url=server.url)
    assert not isinstance(caught.value, ConnectionError)


def test_binarise_inks_each_pixel_independently_with_its_own_chance():
    chance = np.array([0, 0.1, 0.5, 0.9, 1])
    bits = datasets.binarise(np.tile(chance, (20_000, 1)), seed=0)
    np.testing.assert_allclose(bits.mean(axis=0), chance, atol=0.015)
    np.testing.assert_allclose(np.corrcoef(bits[:, 1:4].T), np.eye(3), atol=0.03)


@quick
@given(arrays(float, array_shapes(), elements=st.floats(0, 1)), st.integers(0, 99))
def test_binarise_gives_bits_that_a_seed_repeats_and_binarising_leaves_alone(grey, seed):
    bits = datasets.binarise(grey, seed=seed)
    assert bits.shape == grey.shape and set(bits.ravel()) <= {0, 1}
    np.testing.assert_array_equal(bits, datasets.binarise(grey, seed=seed))
    np.testing.assert_array_equal(bits, datasets.binarise(bits, seed=seed + 1))


@pytest.mark.parametrize("grey", [[0, 255], [-1, 1], [0.5, np.nan]])
def test_binarise_refuses_what_is_not_a_chance(grey):
    with pytest.raises(ValueError, match=r"must lie in \[0, 1\]"):
        datasets.binarise(grey)


def test_binarise_says_to_leave_the_labels_out():
    with pytest.raises(ValueError, match="x, labels ="):
        datasets.binarise(datasets.digits("test"))
