"""Real Chromium, driven by Playwright. It is started so that it contacts nobody."""

import contextlib
import shutil

from support import missing

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        missing("browser", "needs `chromium` on PATH")
    return path


@contextlib.contextmanager
def chromium():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("browser", "needs the optional package playwright")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        yield browser
        browser.close()


@contextlib.contextmanager
def watched(browser, width=1280, height=800, **settings):
    """A tab with no network, which must end with no error, dialog or request for anything more."""
    size = {"width": width, "height": height}
    context = browser.new_context(viewport=size, offline=True, **settings)
    tab, trouble = context.new_page(), []
    tab.set_default_timeout(20_000)
    tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    tab.on("pageerror", lambda error: trouble.append(str(error)))
    tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

    def note(request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            trouble.append(request.url)

    tab.on("request", note)
    try:
        yield tab
    finally:
        context.close()
    assert trouble == []
