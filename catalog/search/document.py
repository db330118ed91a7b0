"""What the index holds of a layer or a server, in any engine."""

from enum import StrEnum
from hashlib import blake2b

from msgspec import Struct

from catalog.text.folding import unaccented
from catalog.times import Span

# Raise it when old indexes can no longer answer queries; they count as absent until rebuilt.
INDEX_FORMAT = 1
# Raise it when layers should be indexed differently; old indexes answer until rebuilt.
DERIVATION_VERSION = 2

SAMPLE_RATE = 32  # one document in so many is in the sample from which large counts are estimated
TINY_SAMPLE_RATE = 512  # of these, the ones tagged TINY_SAMPLE suffice for the largest counts
# A sampled document's terms stand a second time in fields with this prefix, whose lists are short.
SAMPLE = "sample_"
TEXT_FIELDS = ("title", "about", "keywords", "abstract")
CONCEPT = "#"  # marks a concept's id among a text field's terms


class Collection(StrEnum):
    LAYERS = "layers"
    SERVERS = "servers"


class Document(Struct, kw_only=True, omit_defaults=True, gc=False):
    """JSON leaves out the fields that have their default."""

    id: str = ""

    # Analysed already: an engine splits these at spaces and does no more.
    title: str = ""
    about: str = ""  # the name, and the titles of groups and of a small service
    keywords: str = ""
    abstract: str = ""
    tags: str = ""  # exact values to filter by, as `tag` writes them

    label: str = ""  # the title as written
    sort_title: str = ""
    weight: float = 0.0  # 0.1 to 1; multiplies the score of any query
    group: int = 0  # 63 bits, equal for those that collapse into one result
    mirror: str = ""  # the tag that its copies share
    sampled: bool = False
    works: bool
    approximate: bool = False  # the extent is the server's

    # An extent across the antimeridian spans -180 to 180, less the open gap between these two.
    west: float | None = None
    south: float | None = None
    east: float | None = None
    north: float | None = None
    gap_west: float | None = None
    gap_east: float | None = None

    times: tuple[Span, ...] = ()  # finite, in whole milliseconds
    added: float
    changed: float | None = None

    # Counted by facets.
    category: tuple[str, ...] = ()
    status: str
    host: str = ""
    formats: str = ""  # all of them in one value, separated by spaces
    queryable: int | None = None  # 0 or 1
    added_month: int  # 202512
    added_hour: int
    version: str = ""
    software: str = ""
    country: str = ""


HIDDEN = "is:hidden"
DORMANT = "is:dormant"
TINY_SAMPLE = "is:tiny-sample"
SHOWCASE = "is:showcase"  # well described and working: where browsing starts


def tag(kind: str, value: object) -> str:
    return f"{kind}:{'_'.join(str(value).split())[:200]}"


def exact_tag(kind: str, text: str) -> str:
    """For a whole title or name, whatever its case, accents and spacing."""
    return kind + digest(" ".join(unaccented(text).split()), 6)


def group_tag(group: int) -> str:
    return f"g:{group:016x}"


def digest(text: str, size: int = 8) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()
