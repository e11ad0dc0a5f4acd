"""Pages, and a tab in each browser. Every tab is offline, and must end with no error or request."""

import pytest

from browser import chromium, firefox, watched
from dotgen import flow
from support import find_dot
from tabs import GPT2


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    with watched(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    find_dot()

    def write(source, **options):
        path = tmp_path_factory.mktemp("page") / "model.html"
        path.write_text(flow.text(source, "html", **options), encoding="utf-8")
        return path.as_uri()

    return write


@pytest.fixture(scope="session")
def gpt2(written):
    return written(GPT2)
