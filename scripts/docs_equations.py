"""An MkDocs hook: draws each line of a `math` block as SVG, which needs no script or font."""

import re
from html import escape
from typing import Any

from matplotlib import rc_context
from matplotlib.path import Path
from matplotlib.textpath import TextPath

BLOCK = re.compile(r"^```math\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
# Coordinates are whole numbers, with this many to the text's size.
EM = 400


def drawn(tex: str) -> str:
    displayed = tex.replace(r"\frac", r"\dfrac")  # mathtext's own is sized for running text
    with rc_context({"mathtext.fontset": "stix"}):
        outline = TextPath((0, 0), f"${displayed}$", size=1.15 * EM)
    steps = (
        COMMANDS[code] + " ".join(f"{x:.0f} {-y:.0f}" for x, y in points.reshape(-1, 2))
        for points, code in outline.iter_segments(simplify=False)
        if code in COMMANDS
    )
    box = outline.get_extents().padded(EM / 10)
    return (
        f'<div class="equation"><svg role="img" aria-label="{escape(tex)}" '
        f'style="width: {box.width / EM:.2f}em" '
        f'viewBox="{box.x0:.0f} {-box.y1:.0f} {box.width:.0f} {box.height:.0f}">'
        f'<path d="{"".join(steps)}"/></svg></div>'
    )


def on_page_markdown(markdown: str, **_: Any) -> str:
    return BLOCK.sub(lambda block: "\n\n".join(map(drawn, block[1].splitlines())), markdown)
