"""The parameters of a search, alike for HTTP, the command line and Python."""

import difflib
import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from catalog.boxes import parse_box, parse_point
from catalog.errors import InvalidParameter
from catalog.identity import is_layer_id, is_server_id
from catalog.model import Box
from catalog.times import parse_datetime

MAX_QUERY_LENGTH = 500
MAX_VALUE_LENGTH = 2_000
_PERIODS = ("datetime", "added", "changed")
MAX_LIMIT = 1_000
MAX_OFFSET = 10_000

Relation = Literal["intersects", "within", "contains"]
Sort = Literal["relevance", "title", "newest"]
StatusName = Literal["up", "degraded", "down", "unchecked"]

LAYER_FACETS = ("category", "status", "server", "format", "queryable", "added_month", "added_hour")
SERVER_FACETS = ("status", "version", "software", "country", "added_month", "added_hour")
_USUAL_FACETS = {"category", "status", "server", "format", "queryable", "version", "software"}
_VERSIONS = ("1.0.0", "1.0.7", "1.1.0", "1.1.1", "1.3.0")
_CRS = re.compile(
    r"(?:URN:(?:X-)?OGC:DEF:CRS:|HTTPS?://WWW\.OPENGIS\.NET/DEF/CRS/)?"
    r"(?:([A-Z][\w.-]*)(?:[:/][\d.]*[:/]|[: ]))?([\w.,-]+)"
)


def _about(description: str, example: object, **limits: Any) -> Any:
    return Field(description=description, examples=[example], **limits)


class _Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    q: Annotated[
        str,
        _about(
            'Words in any language. Knows "phrases", -exclusion, OR, title:, host:, a trailing * '
            "and a closing 'in PLACE'. Without words, browses.",
            "flood zones",
        ),
    ] = ""
    bbox: Annotated[
        str | None,
        _about(
            "An area as W,S,E,N in WGS 84 degrees; west > east crosses the antimeridian. "
            "Extents that fit it well rank higher.",
            "5.9,45.8,10.5,47.8",
        ),
    ] = None
    relation: Annotated[
        Relation,
        _about("Whether an extent intersects the area, lies within it or contains it.", "within"),
    ] = "intersects"
    point: Annotated[
        str | None, _about("A position as LON,LAT that the extent must cover.", "7.63,46.76")
    ] = None
    place: Annotated[
        str | None, _about("A country, region or town, instead of bbox.", "Switzerland")
    ] = None
    added: Annotated[
        str | None,
        _about("When the catalog first saw it: a date or start/end, open ends as ..", "2025-01/.."),
    ] = None
    status: Annotated[
        StatusName | None,
        _about("The server's health. Servers long down show only with status=down.", "up"),
    ] = None
    sort: Annotated[Sort, _about("The order of results.", "newest")] = "relevance"
    limit: Annotated[int, _about("Results a page.", 20, ge=0, le=MAX_LIMIT)] = 20
    offset: Annotated[
        int, _about("Results to skip. To go further, use cursor.", 0, ge=0, le=MAX_OFFSET)
    ] = 0
    cursor: Annotated[
        str | None,
        _about("* walks every match in id order, uncollapsed; follow `next` from there.", "*"),
    ] = None

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """From a query string, flags or keywords; an empty value counts as absent."""
        given = {}
        for name, value in values.items():
            if name not in cls.model_fields:
                advice = nearest(name, cls.model_fields)
                raise InvalidParameter(_shown(name), f"unknown parameter; {advice}")
            if (single := _single(name, value)) is not None:
                given[name] = single
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise cls._explained(error.errors()[0]) from None

    @classmethod
    def _explained(cls, error: Any) -> InvalidParameter:
        if isinstance(cause := error.get("ctx", {}).get("error"), InvalidParameter):
            return cause
        name, value = error["loc"][0], _shown(error["input"])
        if error["type"] == "literal_error":
            choices = get_args(
                StatusName if name == "status" else cls.model_fields[name].annotation
            )
            return InvalidParameter(name, f"{value!r} is unknown; {nearest(value, choices)}")
        if name in ("limit", "offset"):
            most = MAX_LIMIT if name == "limit" else MAX_OFFSET
            further = "; cursor=* walks all matches" if error["type"] == "less_than_equal" else ""
            return InvalidParameter(
                name, f"{value!r} is not a whole number from 0 to {most:,}{further}"
            )
        if error["type"].startswith("bool"):
            return InvalidParameter(name, f"{value!r} is neither true nor false")
        return InvalidParameter(name, f"{value!r} is not valid: {error['msg'].lower()}")

    @field_validator("relation", "status", "sort", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if len(self.q) > MAX_QUERY_LENGTH:
            raise InvalidParameter(
                "q", f"is {len(self.q):,} characters long; the limit is {MAX_QUERY_LENGTH}"
            )
        areas = [name for name in ("bbox", "point", "place") if getattr(self, name)]
        if len(areas) > 1:
            raise InvalidParameter(areas[1], f"can't be combined with {areas[0]}; give one area")
        _ = self.box
        for name in _PERIODS:
            if text := getattr(self, name, None):
                parse_datetime(text, name)
        if self.cursor and not _is_cursor(self.cursor):
            raise InvalidParameter("cursor", "start with cursor=* and then follow `next`")
        if self.cursor and self.offset:
            raise InvalidParameter("offset", "can't be combined with cursor; follow `next`")
        if self.cursor and self.sort != "relevance":
            raise InvalidParameter("sort", "can't be combined with cursor, which walks in id order")
        return self

    @property
    def box(self) -> Box | None:
        """The area that bbox or point gives."""
        if self.point:
            return parse_point(self.point) * 2
        return parse_box(self.bbox) if self.bbox else None

    @property
    def facet_names(self) -> tuple[str, ...]:
        return tuple(filter(None, (getattr(self, "facets", None) or "").split(",")))


class SearchParameters(_Parameters):
    """A search for layers."""

    datetime: Annotated[
        str | None,
        _about(
            "A date or start/end, open ends as .., that the layer's time dimension must meet.",
            "2018/2020-06",
        ),
    ] = None
    changed: Annotated[
        str | None, _about("When the catalog last saw the layer change; as added.", "2025-06-01/..")
    ] = None
    crs: Annotated[
        str | None, _about("A coordinate system that the layer must offer.", "EPSG:3857")
    ] = None
    format: Annotated[
        str | None, _about("An image format that the server must offer.", "image/png")
    ] = None
    queryable: Annotated[bool | None, _about("Whether the layer answers GetFeatureInfo.", True)] = (
        None
    )
    category: Annotated[
        str | None, _about("A category or subcategory, by id or name.", "inlandWaters")
    ] = None
    server: Annotated[
        str | None, _about("A server's id, endpoint or host.", "maps.example.org")
    ] = None
    collapse: Annotated[
        bool, _about("Show copies of a layer, and long series, as one result each.", False)
    ] = True
    group: Annotated[
        str | None,
        _about("List the members of a collapsed result, by its group key.", "3f9c2d1e8a7b6c50"),
    ] = None
    facets: Annotated[
        str | None,
        _about(
            f"Count the matches by these, comma-separated: {', '.join(LAYER_FACETS)}. "
            "true means the first five.",
            "category,status",
        ),
    ] = None

    @field_validator("facets")
    @classmethod
    def _known_facets(cls, value: str | None) -> str | None:
        return _facet_list(value, LAYER_FACETS)

    @field_validator("crs")
    @classmethod
    def _crs_code(cls, value: str | None) -> str | None:
        if value is None:
            return None
        match = _CRS.fullmatch(value.upper())
        if match and match[2] == "CRS84":
            return "CRS:84"
        if not match or not (match[1] or match[2].isdigit()):
            raise InvalidParameter("crs", f"{_shown(value)!r} is not a code such as EPSG:3857")
        return f"{match[1] or 'EPSG'}:{match[2]}"

    @field_validator("format")
    @classmethod
    def _media_type(cls, value: str | None) -> str | None:
        return media_type(value) if value else None

    @field_validator("group")
    @classmethod
    def _group_key(cls, value: str | None) -> str | None:
        if value and not re.fullmatch("[0-9a-f]{16}", value):
            raise InvalidParameter("group", "expected the group key of a search result")
        return value


class ServerParameters(_Parameters):
    """A search for servers."""

    version: Annotated[str | None, _about("The WMS version that it speaks.", "1.3.0")] = None
    facets: Annotated[
        str | None,
        _about(
            f"Count the matches by these, comma-separated: {', '.join(SERVER_FACETS)}. "
            "true means the first three.",
            "version,software",
        ),
    ] = None

    @field_validator("facets")
    @classmethod
    def _known_facets(cls, value: str | None) -> str | None:
        return _facet_list(value, SERVER_FACETS)

    @field_validator("version")
    @classmethod
    def _known_version(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"\d\.\d\.\d\d?", value):
            advice = nearest(value + ".0", _VERSIONS)
            raise InvalidParameter("version", f"{_shown(value)!r} is no WMS version; {advice}")
        return value


def nearest(value: str, choices: Iterable[str]) -> str:
    known = list(choices)
    close = difflib.get_close_matches(value.lower()[:40], known, n=1, cutoff=0.6)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def media_type(format_name: str) -> str:
    """ "PNG" and "image/png; mode=8bit" are both image/png. An unescaped + arrives as a space."""
    name = format_name.partition(";")[0].strip().lower().replace(" ", "+")
    short = {"jpg": "jpeg", "tif": "tiff", "svg": "svg+xml"}
    if name == "pdf":
        return "application/pdf"
    return name if "/" in name else f"image/{short.get(name, name)}"


def _is_cursor(text: str) -> bool:
    return text == "*" or is_layer_id(text) or is_server_id(text)


def _facet_list(value: str | None, known: tuple[str, ...]) -> str | None:
    names = [name for name in re.split(r"[,\s]+", (value or "").lower()) if name]
    if names in (["true"], ["1"], ["all"]):
        names = [name for name in known if name in _USUAL_FACETS]
    elif names in (["false"], ["0"]):
        names = []
    for name in names:
        if name not in known:
            raise InvalidParameter("facets", f"{_shown(name)!r} is unknown; {nearest(name, known)}")
    return ",".join(dict.fromkeys(names)) or None


def _single(name: str, value: object) -> object:
    if name in _PERIODS and isinstance(value, tuple) and len(value) == 2:
        value = "/".join(str(_single(name, end) or "..") for end in value)
    if isinstance(value, list | tuple):
        items = [item for item in value if item != ""]
        if name == "facets" or (items and not any(isinstance(item, str) for item in items)):
            value = ",".join(map(str, items))
        elif len(set(map(str, items))) > 1:
            raise InvalidParameter(name, "is given more than once, with different values")
        else:
            value = items[0] if items else None
    if isinstance(value, date):
        return value.isoformat()
    if name in ("facets", "crs", *_PERIODS) and isinstance(value, int):
        return str(value)
    if not isinstance(value, str):
        return value
    if name != "q" and len(value) > MAX_VALUE_LENGTH:
        raise InvalidParameter(name, f"is longer than {MAX_VALUE_LENGTH:,} characters")
    return re.sub("[\x00-\x1f\ud800-\udfff]", " ", value).strip() or None


def _shown(value: object) -> str:
    return str(value)[:60].encode(errors="replace").decode()
