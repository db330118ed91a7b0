"""What `wmscout inspect` reads and prints."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from catalog.errors import InvalidParameter, WmscoutError
from catalog.model import Layer, Problem, Service
from catalog.text.plurals import counted
from harvester.capabilities import NotWMS, parse_capabilities
from harvester.capabilities.limits import unpacked
from wmscout.settings import Settings
from wmscout.terminal import plain

if TYPE_CHECKING:
    from harvester.network.answer import Answer

# Has a scheme, even a mistyped one, or is a host name with a path or a query.
_LOOKS_LIKE_URL = re.compile(
    r"(?i)\w{2,}:?//|ht+ps?:|www\.|[\w-]+(\.[\w-]+)+(:\d+)?[/?]|localhost[:/]"
)
_BRANCHES = ("│  ", "├─", "└─")
_ASCII = ("|  ", "|-", "`-")


def read_source(source: str, settings: Settings) -> Service:
    max_bytes = settings.max_document_mb * 2**20
    if source == "-":
        document = sys.stdin.buffer.read(max_bytes + 1)
    elif _LOOKS_LIKE_URL.match(source.strip(" <\"'")) and not os.path.exists(source):
        import asyncio

        return asyncio.run(_fetch(source, settings, max_bytes))
    elif Path(source).is_dir():
        raise InvalidParameter(source, "is a folder; inspect reads one document at a time")
    else:
        with Path(source).open("rb") as file:
            document = file.read(min(max_bytes, os.fstat(file.fileno()).st_size or max_bytes) + 1)
    try:
        return parse_capabilities(document, conformance=True, max_bytes=max_bytes)
    except NotWMS as refusal:
        raise _failure(source, refusal) from None


async def _fetch(source: str, settings: Settings, max_bytes: int) -> Service:
    from harvester.endpoints import canonical_endpoint, web_address
    from harvester.negotiation import negotiate
    from harvester.network.credentials import redact_document
    from harvester.network.failures import FetchError
    from wmscout.network import build_client

    endpoint = canonical_endpoint(web_address(source))
    async with build_client(settings, named=[endpoint]) as client:
        credentials = client.credentials_for(endpoint)

        async def read(answer: "Answer") -> Service:
            secrets = credentials.replacements if credentials else ()
            document = redact_document(unpacked(answer.body, max_bytes), secrets)
            return parse_capabilities(
                document, conformance=True, max_bytes=max_bytes, charset=answer.charset
            )

        try:
            _, service = await negotiate(
                client, endpoint, read, is_whole=lambda each: not each.truncated, obey_robots=False
            )
        except (NotWMS, FetchError) as error:
            raise _failure(endpoint, error) from None
    return service


def _failure(source: str, error: WmscoutError) -> WmscoutError:
    is_other = isinstance(error, NotWMS) and error.verdict.startswith(("not_", "other_xml", "exc"))
    return WmscoutError(f"{source}: {'not a WMS: ' if is_other else ''}{error}")


def report_body(service: Service) -> dict[str, Any]:
    about = _fields(service.info())
    return {
        **about,
        "getmap_url": service.getmap_url,
        "valid": service.valid,
        "layers": [_layer_body(layer) for layer in service.layers],
    }


def _layer_body(layer: Layer) -> dict[str, Any]:
    return _fields(layer, but="crs") | {"crs_count": len(layer.crs)}


def _fields(record: msgspec.Struct, but: str = "") -> dict[str, Any]:
    """Every field, also those that the model leaves out of its stored form."""
    return {name: _value(getattr(record, name)) for name in record.__struct_fields__ if name != but}


def _value(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return _fields(value)
    return [_value(each) for each in value] if isinstance(value, tuple) else value


def report_lines(service: Service) -> Iterator[str]:
    getmap = service.operation("GetMap")
    facts = {
        "Title": service.title,
        "Version": f"WMS {service.version}",
        "Software": service.software,
        "GetMap": service.getmap_url,
        "Formats": ", ".join(getmap.formats) if getmap else "",
        "Contact": service.contact.organisation,
        "Fees": service.fees,
        "Access": service.access_constraints,
        "Languages": ", ".join(service.languages),
    }
    yield from (f"{label:<10}{plain(value, 200)}" for label, value in facts.items() if value)
    named = sum(layer.name is not None for layer in service.layers)
    yield f"\n{counted(len(service.layers), 'layer')}, {named:,} with a name"
    yield from _tree(service.layers, _BRANCHES if "utf" in sys.stdout.encoding.lower() else _ASCII)
    verdict = f"{'Valid' if service.valid else 'Not valid'} WMS {service.version}"
    yield f"\n{verdict}: {counted(len(service.problems), 'problem')}"
    yield from map(_problem_line, service.problems)


def _tree(layers: tuple[Layer, ...], strokes: tuple[str, str, str]) -> Iterator[str]:
    trunk, branch, last_branch = strokes
    last_child = {layer.parent: position for position, layer in enumerate(layers)}
    indents: dict[int | None, str] = {None: ""}
    for position, layer in enumerate(layers):
        is_last = last_child[layer.parent] == position
        indents[position] = indents[layer.parent] + ("   " if is_last else trunk)
        yield f"{indents[layer.parent]}{last_branch if is_last else branch} {_layer_line(layer)}"


def _layer_line(layer: Layer) -> str:
    if layer.name is None:
        return f"({plain(layer.title, 100) or 'untitled group'})"
    details = [
        ",".join(f"{side:.6g}" for side in layer.bbox) if layer.bbox else "no box",
        f"{len(layer.crs):,} CRS",
        *["queryable"] * layer.queryable,
        *[counted(len(layer.styles), "style")] * (len(layer.styles) > 1),
        *(plain(dimension.name, 30) for dimension in layer.dimensions[:8]),
    ]
    title = f": {plain(layer.title, 100)}" if layer.title not in ("", layer.name) else ""
    return f"{plain(layer.name, 200)}{title}  [{'; '.join(details)}]"


def _problem_line(problem: Problem) -> str:
    where = f"line {problem.line}" if problem.line else "document"
    more = f" and {problem.count - 1:,} more" if problem.count > 1 else ""
    return f"  {problem.severity}, {where}{more}: {plain(problem.message)} ({problem.code})"
