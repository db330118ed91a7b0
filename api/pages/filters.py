"""How values are written on pages."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from markupsafe import Markup, escape

from catalog.model import Box
from catalog.text.plurals import counted

# Controls, and the marks that would turn the rest of a line around.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def text(value: object, length: int = 300) -> str:
    """A stranger's text, without control characters and no longer than the layout expects."""
    whole = str(value)
    return _UNPRINTABLE.sub("", whole if len(whole) <= length else whole[:length].rstrip() + "…")


def marked(value: str, spans: Iterable[tuple[int, int]], length: int = 300) -> Markup:
    """The same, with these stretches highlighted."""
    pieces, done = [], 0
    for start, end in spans:
        if done <= start and end <= length:
            pieces += [escape(value[done:start]), "<mark>", escape(value[start:end]), "</mark>"]
            done = end
    pieces.append(escape(text(value[done:], length - done)))
    return Markup(_UNPRINTABLE.sub("", "".join(pieces)))


def web_url(url: str | None) -> str | None:
    """The address if it may become a link, else None."""
    return url if url and re.match(r"https?://[^\s/]", url, re.IGNORECASE) else None


def host(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        return ""


def number(value: float) -> str:
    return f"{value:,.0f}"


def brief(value: float) -> str:
    """A round number for an axis: 500, 20k, 1.5M."""
    size, suffix = next(each for each in ((1e6, "M"), (1e3, "k"), (0, "")) if value >= each[0])
    return f"{value / (size or 1):g}{suffix}"


def day(moment: float | str | datetime) -> str:
    date = _as_datetime(moment)
    return f"{date.day} {date:%b %Y}"


def minute(moment: float | str | datetime) -> str:
    return f"{day(moment)}, {_as_datetime(moment):%H:%M} UTC"


def _as_datetime(moment: float | str | datetime) -> datetime:
    if isinstance(moment, str):
        return datetime.fromisoformat(moment)
    return moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)


def extent(box: Box) -> str:
    def degrees(value: float, signs: str) -> str:
        return f"{round(abs(value), 2):g}° {signs[value < 0]}"

    west, south, east, north = box
    return (
        f"{degrees(west, 'EW')} to {degrees(east, 'EW')}, "
        f"{degrees(south, 'NS')} to {degrees(north, 'NS')}"
    )


def commas(box: Box | None) -> str:
    return ",".join(f"{round(side, 5):.10g}" for side in box) if box else ""


BY_NAME: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (text, marked, web_url, host, number, brief, counted, day, minute, extent, commas)
}
