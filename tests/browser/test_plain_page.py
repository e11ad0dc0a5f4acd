"""The page of a plain graph, as someone uses it."""

from browser import chromium, watched
from dotgen import plain
from support import DATA


def test_why_is_this_here(tmp_path, dot):
    page = tmp_path / "page.html"
    page.write_text(plain.text(DATA / "dependencies/npm_app.csv", "html"), encoding="utf-8")
    with chromium() as browser, watched(browser) as tab:
        tab.goto(page.as_uri())
        tab.locator("#picture a", has_text="express").filter(has_not_text="shared").click()
        assert "express" in tab.inner_text("#crumbs")
        tab.fill("input", "raw-body")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("#panel .chain")
        chain = tab.locator("#panel .chain a").all_inner_texts()
        assert chain == ["app", "express", "body-parser", "raw-body"]
        needed_by, needs = tab.inner_text("#panel").split("Needed by")[1].split("Needs")
        assert (needed_by.split(), "iconv-lite" in needs) == (["body-parser"], True)
