"""What a reader does with a page in a browser's tab, and sees there."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from support import DATA

GPT2 = DATA / "onnx/gpt2_12l_dynamo.onnx.gz"


def chromium_only(browser, what):
    if browser.browser_type.name != "chromium":
        pytest.skip(f"Playwright emulates {what} only in Chromium")


def asked(tab):
    return {k: v[0] for k, v in parse_qs(urlsplit(tab.evaluate("location.href")).fragment).items()}


def crumbs(tab):
    return tab.locator("#crumbs a").all_text_contents()


def chips(tab):
    return tab.locator("#panel .chips span").all_text_contents()


def fact(tab, key):
    return tab.locator(f"#panel dt:text-is('{key}') + dd").text_content()


def settle(tab, **wanted):
    """Wait until the page shows an address that the browser changed."""
    tab.wait_for_function(
        """wanted => shownAddress === location.hash && Object.entries(wanted).every(
          ([key, value]) => new URLSearchParams(location.hash.slice(1)).get(key) === value)""",
        arg=wanted,
    )


def go(tab, **parts):
    """Type an address."""
    tab.evaluate("hash => { location.hash = hash }", urlencode(parts))
    settle(tab, **parts)


def back(tab):
    tab.evaluate("() => new Promise(done => { onhashchange = () => done(); history.back() })")
    settle(tab)


def search(tab, text):
    tab.fill("#search", text)
    tab.keyboard.press("Enter")
