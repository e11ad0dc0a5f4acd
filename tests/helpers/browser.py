"""Real Chromium and Firefox, driven by Playwright. They are started so that they contact nobody."""

import contextlib
import shutil

from support import missing

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
FIREFOX_SETTINGS = {
    "app.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "dom.navigation.navigationRateLimit.count": 0,  # some tests visit every view at once
}


def find_chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        missing("browser", "needs `chromium` on PATH")
    return path


def playwright():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("browser", "needs the optional package playwright")
    return sync_playwright()


@contextlib.contextmanager
def chromium():
    with playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_chromium(), args=QUIET)
        yield browser
        browser.close()


@contextlib.contextmanager
def firefox():
    """The stock browser, through WebDriver BiDi."""
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        missing("firefox", "needs `firefox-esr` or `firefox` on PATH")
    with playwright() as driver:
        browser = driver.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=FIREFOX_SETTINGS
        )
        from playwright.sync_api import Error

        try:
            browser.new_context().close()
        except Error as error:
            missing("firefox", f"needs the Playwright of tools/frameworks.txt: {error}")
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
