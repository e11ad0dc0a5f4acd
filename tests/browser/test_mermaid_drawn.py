"""What the real Mermaid draws. $DOTGEN_TEST_MERMAID is the path of its `mermaid.min.js`."""

import json
import os

import pytest

from browser import chromium, watched
from dotgen import flow
from dotgen.common.words import printable
from programs import op, program, scene, transformer
from support import DATA, missing

pytestmark = pytest.mark.slow

DRAW = """async source => {
  document.body.innerHTML = (await mermaid.render("chart", source)).svg;
  const all = selector => [...document.querySelectorAll(selector)];
  const node = made => ({
    text: made.querySelector(".nodeLabel")?.innerText ?? "",
    fill: getComputedStyle(made.querySelector("rect, path, polygon, circle")).fill,
  });
  return {
    nodes: Object.fromEntries(all("g.node").map(n => [n.id.match(/(\\w+)-\\d+$/)[1], node(n)])),
    frames: all("g.cluster").map(frame => frame.textContent),
    edges: all("path.flowchart-link:not(.edge-thickness-invisible)").length,
    tags: [...new Set(all("foreignObject *").map(element => element.localName))],
  };
}"""
TRAPS = [
    *("</script>", "<img src=x onerror=alert(1)>", "javascript:alert(1)", "end", "a --> b"),
    *("**b** _i_ `c` ~~s~~", "[a](b)", "$$x^2$$", "fa:fa-car", "#35; &amp; #quot;", 'say "hi"'),
    *("%%{init: {}}%%", "direction LR", "style a fill:#f00;", "www.example.org", "a@b.org"),
    *("1. one", "- item", "# head", "a\\nb", "a  b", "ﬂ°°60¶ß", "```", "__init__", "---"),
]


@pytest.fixture(scope="module")
def draw():
    script = os.environ.get("DOTGEN_TEST_MERMAID")
    if not script:
        missing("browser", "needs $DOTGEN_TEST_MERMAID, the path of mermaid.min.js")
    with chromium() as browser, watched(browser) as tab:
        tab.add_script_tag(path=script)
        yield lambda source: tab.evaluate(DRAW, source)


def rgb(color):
    return "rgb({}, {}, {})".format(*bytes.fromhex("ffffff" if color == "white" else color[1:]))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (DATA / "onnx/gpt2_12l_dynamo.onnx.gz", {}),
        (DATA / "onnx/if_loop_legacy.onnx", {}),
        (DATA / "megengine/mlp_profile.json", {"profile": True}),
        (flow.diff(transformer(4), transformer(3)), {}),
    ],
    ids=["overview", "bodies", "heat", "diff"],
)
def test_it_is_the_picture(draw, source, options):
    wanted, drawn = scene(source, **options), draw(flow.text(source, "mermaid", **options))
    assert (drawn["edges"], len(drawn["frames"])) == (len(wanted.edges), len(wanted.groups))
    for number, box in enumerate(wanted.boxes):
        node = drawn["nodes"][f"n{number}"]
        lines = [line.text for line in box.label.lines] if box.label else []
        assert node["text"].split() == " ".join(lines).split()
        assert node["fill"] == rgb(box.look.fill)
    assert len(drawn["nodes"].keys() - {"caption"}) == len(wanted.boxes)
    assert all(text in drawn["nodes"]["caption"]["text"] for _, text in wanted.scale)


def test_text_is_drawn_as_typed(draw):
    stored = json.loads((DATA / "text/strings.json").read_text(encoding="utf-8"))
    texts = TRAPS + [case["text"] for case in stored if 0 < len(case.get("text", "")) < 200]
    source = program(*[op(str(number), "Input") for number in range(len(texts))])

    def describe(made):
        return f"{texts[int(made.id)]}\n{texts[int(made.id)]}"

    drawn = draw(flow.text(source, "mermaid", fold="none", describe=describe))
    for number, text in enumerate(texts):
        shown = drawn["nodes"][f"n{number}"]["text"].replace("\xa0", " ")
        lines = [printable(line) for line in text.split("\n")] * 2
        assert shown.strip("\n") == "\n".join(lines).strip("\n")
    assert set(drawn["tags"]) <= {"div", "span", "p", "b", "small", "br"}


def test_titles_of_frames_are_drawn_as_typed(draw):
    ops = [op("x", "Input")]
    for number, text in enumerate(TRAPS):
        ops += [op(f"{name}{number}", "Relu", "x") for name in "ab"]
        ops[-1].scope = ops[-2].scope = (text,)
    drawn = draw(flow.text(program(*ops), "mermaid", fold="none"))
    assert {title.replace("\xa0", " ") for title in drawn["frames"]} == set(TRAPS)
