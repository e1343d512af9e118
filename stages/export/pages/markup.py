"""HTML and SVG in which every string is text unless it was made here. A sweep loads this, so it imports little."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

STYLE = "page.css"
VOID = {"img", "input", "meta", "link"}
COPY = (
    "getSelection().selectAllChildren(this.previousSibling);"
    "navigator.clipboard?.writeText(this.previousSibling.textContent).then(() => this.textContent = 'Copied')"
)
UNITS = {"m": "m", "km": "km", "m2": "m²", "m3": "m³", "s": "s", "deg": "°", "percent": "%"}


class Markup:
    """Source that needs no more escaping."""

    def __init__(self, source: str) -> None:
        self._source = source

    def __str__(self) -> str:
        return self._source


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """Children may be nested in lists; None is left out. `class_` gives `class`, and `data_at` gives `data-at`."""
    given = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{given}>" if name in VOID else f"<{name}{given}>{_joined(children)}</{name}>")


def _joined(child: Any) -> str:
    if child is None or isinstance(child, Markup):
        return str(child or "")
    if isinstance(child, Iterable) and not isinstance(child, str):
        return "".join(map(_joined, child))
    return html.escape(str(child))


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], **attributes: Any) -> Markup:
    head = tag("thead", tag("tr", (tag("th", heading) for heading in headings)))
    return tag(
        "table", head, tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows)), **attributes
    )


def copyable(command: str, **attributes: Any) -> Markup:
    """A command beside a button that copies it. Where the clipboard is out of reach, it is left selected."""
    return tag(
        "div", tag("code", command), tag("button", "Copy", type="button", onclick=COPY), class_="command", **attributes
    )


def page(title: str, *body: Any, style: Path, script: Path | None = None) -> bytes:
    """A whole document, with its style and script inside it."""
    styles = (path.read_text(encoding="utf-8") for path in (Path(__file__).with_name(STYLE), style))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        tag("style", map(Markup, styles)),
    )
    code = script and tag("script", Markup(script.read_text(encoding="utf-8")))
    return f"<!doctype html>\n{tag('html', head, tag('body', body, code), lang='en')}\n".encode(errors="replace")


def figure_label(name: str) -> str:
    """`max_height_m` gives "max height"."""
    return (name.rpartition("_")[0] if _unit(name) else name).replace("_", " ")


def figure_text(name: str, value: Any) -> str:
    return f"{value:,} {_unit(name)}".replace(" °", "°").strip() if type(value) in (int, float) else str(value)


def _unit(name: str) -> str:
    label, _, ending = name.rpartition("_")
    return UNITS.get(ending, "") if label else ""
