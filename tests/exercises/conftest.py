import pytest


@pytest.fixture(autouse=True)
def _skip_without_an_optional_package(request):
    parameters = getattr(getattr(request.node, "callspec", None), "params", {})
    if needs := getattr(parameters.get("exercise"), "needs", ""):
        pytest.importorskip(needs)
