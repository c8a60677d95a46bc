"""The playground app keeps one kernel for each open page, and lets no stranger in."""

import re
import time
import urllib.error
import urllib.request

import pytest
from front_ends import CHROMIUM, NO_BROWSER, PATIENCE, Hands, chromium, server, window

pytestmark = [pytest.mark.browser, pytest.mark.skipif(CHROMIUM is None, reason=NO_BROWSER)]


def kernel_of(page):
    Hands(page)
    return re.search(r'"kernelId": "([^"]+)"', page.content())[1]


def status(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(address, timeout=PATIENCE) as reply:
            return reply.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code


def api(address, kernel):
    return address.replace("?", f"api/kernels/{kernel}?")


def wait_until_stopped(address, kernel):
    deadline = time.monotonic() + PATIENCE
    while status(api(address, kernel)) != 404:
        assert time.monotonic() < deadline, "the kernel is still running"
        time.sleep(0.2)


def test_a_reload_stops_the_earlier_kernel(tmp_path):
    never_cull = "--MappingKernelManager.cull_idle_timeout=0"
    with server("voila", tmp_path, never_cull) as address, chromium() as browser:
        address = address("app.ipynb")
        with window(browser, address) as page:
            first = kernel_of(page)
            page.reload()
            second = kernel_of(page)
            wait_until_stopped(address, first)
            assert status(api(address, second)) == 200
            assert status(api(address, second).partition("?")[0]) == 403
