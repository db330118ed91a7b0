"""How a Document lies in tantivy."""

from functools import cache

import msgspec
import tantivy

from catalog.search.document import SAMPLE, TEXT_FIELDS, Document
from catalog.search.embedded.spans import span_keys

BOX_FIELDS = ("west", "south", "east", "north", "gap_west", "gap_east")
EVERY_SAMPLED = "*"
# tantivy multiplies a score by log2(2 + value), never by less than 1; so weights are scaled up.
WEIGHT_SCALE = 10

_encode = msgspec.json.Encoder().encode


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for prefix in ("", SAMPLE):
        for name in TEXT_FIELDS:
            builder.add_text_field(prefix + name, tokenizer_name="whitespace")
        builder.add_text_field(prefix + "tags", tokenizer_name="whitespace", index_option="basic")
    for name in ("id", "sort_title", "category", "status", "host", "formats"):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for name in ("version", "software", "country"):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for name in (*BOX_FIELDS, "added", "changed", "weight", "multiplier"):
        builder.add_float_field(name, fast=True)
    for name in ("group", "queryable", "added_month", "added_hour"):
        builder.add_unsigned_field(name, fast=True)
    builder.add_boolean_field("works", fast=True)
    builder.add_unsigned_field("span_keys", indexed=True)
    builder.add_bytes_field("stored", stored=True)
    return builder.build()


def encode(document: Document) -> str:
    """As JSON, which tantivy reads much faster than a document built from Python."""
    stored = (
        document.id,
        document.label,
        document.category,
        document.approximate,
        document.mirror,
    )
    added: dict[str, object] = {
        "multiplier": 2 ** (WEIGHT_SCALE * document.weight) - 2,
        "stored": _encode(stored),  # both sides take bytes in JSON as base64
    }
    if document.times:
        added["span_keys"] = span_keys(document.times)
    if document.sampled:
        added |= {SAMPLE + name: getattr(document, name) for name in TEXT_FIELDS}
        added[SAMPLE + "tags"] = f"{document.tags} {EVERY_SAMPLED}"
    return (_encode(document)[:-1] + b"," + _encode(added)[1:]).decode()
