"""Colours and sizes. Every colour repeats something that the text or the outline also says."""

# Helvetica resolves to a much wider font in some builds; Arial is alike in all that were tried.
FONT = "Arial"
INK, MUTED, PALE, RULE = "#1B2330", "#566173", "#DDE3EC", "#9AA1AC"
DARK, TITLE_INK, EDGE_COLOR = "#2F3A4A", "#475163", "#6B7482"

TINY, SMALL, TITLE, NORMAL, LARGE = 9, 10, 11, 12, 16  # sizes of text, in points
THIN, CHANGED, TERMINAL, FOLDED = 1, 1.8, 2.2, 2.5  # widths of outlines

# Each is (fill, outline).
BLUE, PURPLE = ("#DCE9FB", "#3B6FB6"), ("#E9E1F7", "#7A5CB8")
GREEN, AMBER = ("#E0F2E3", "#3E8E55"), ("#FFF1D0", "#B9861B")
BROWN, YELLOW = ("#F3ECE6", "#96735A"), ("#FBF8D9", "#A89B14")
PINK, ORANGE = ("#FCE4EC", "#C2477A"), ("#FFE3CC", "#CC6A14")
GRAY, BLANK, FRAME = ("#F3F4F6", RULE), ("white", RULE), ("#F8FAFC", "#C3CBD7")

CHANGES = {
    "added": ("#DAF5DF", "#1F883D"),
    "removed": ("#FFE3E1", "#CF222E"),
    "changed": ("#FFF1D0", "#B9861B"),
}
SIGNS = {"added": "+", "removed": "−", "changed": "~"}
HEAT = ("#FFF9E8", "#FEE9B0", "#FDCB85", "#FCAE78", "#F98F70")
FAULT = ("#FFE3E1", "#CF222E")
NOT_FINITE = ("#E5C9F5", "#7B1FA2")
HEAT_OUTLINE = "#A8643C"
TEAL = "#0F8B98"


def ink_on(fill: str) -> str:
    """Return a colour for text that can be read on this one."""
    red, green, blue = bytes.fromhex(fill[1:]) if fill.startswith("#") else b"\xff\xff\xff"
    return INK if 0.3 * red + 0.6 * green + 0.1 * blue > 128 else "white"
