"""Chooses the extractor by a document's content."""

import csv
from pathlib import Path
from typing import Protocol

from catalog.errors import WmscoutError
from spider import likely
from spider.extractors import (
    arcgis,
    archives,
    ckan,
    csw,
    dcat,
    directories,
    erddap,
    feeds,
    gdal,
    geonetwork,
    geonode,
    html,
    iso19139,
    josm,
    json_values,
    kml,
    mapstore,
    masterportal,
    ogcapi_records,
    paging,
    qgis,
    qwc2,
    sitemaps,
    stac,
    tables,
    terria,
    text,
    thredds,
    wmc,
    xml_values,
)
from spider.extractors.collector import Collector
from spider.extractors.model import Document, Findings, State
from spider.extractors.source import Source

MAX_SAVED_BYTES = 256 * 1024 * 1024


class Extractor(Protocol):
    """What each extractor's module provides. One that pages a listing also has `ask`."""

    NAME: str

    def accepts(self, source: Source) -> bool: ...

    def read(self, source: Source, out: Collector) -> None: ...


# By format; the first that accepts a document reads it, and `text` takes what none does.
EXTRACTORS: dict[str, tuple[Extractor, ...]] = {
    "html": (html,),
    "xml": (csw, thredds, sitemaps, dcat, feeds, qgis, kml, wmc, gdal, josm, iso19139, xml_values),
    "json": (
        ckan,
        geonetwork,
        geonode,
        stac,
        ogcapi_records,
        arcgis,
        erddap,
        terria,
        qwc2,
        mapstore,
        masterportal,
        dcat,
        json_values,
    ),
    "text": (erddap, dcat, sitemaps, tables),
}
_PAGED: dict[str, paging.Ask] = {
    module.NAME: module.ask
    for module in (csw, geonetwork, ckan, dcat, ogcapi_records, stac, geonode, erddap, feeds)
}


def extract(document: Document) -> Findings:
    """Never raises on what a document holds: what could not be read is among the problems."""
    out = Collector(document.url)
    if not archives.is_packed(document.body):
        _read(document, out)
    else:
        try:
            for member in archives.unpack(document.body):
                _read(Document(document.url, member, state=document.state), out)
        except archives.BadArchive as error:
            out.problem(str(error))
    directories.enter_all(out)
    findings = out.finish()
    if findings.kind == html.NAME:
        html.add_context(findings)
    return findings


def _read(document: Document, out: Collector) -> None:
    source = Source(document)
    if source.format == "binary":
        return
    extractor = next((e for e in EXTRACTORS[source.format] if e.accepts(source)), text)
    state = source.state
    if "api" in state and state.get("reader") != extractor.NAME:
        # Catalogues send their errors with status 200 as often as not.
        _skip_page(state, _complaint(source), out)
        source.state = {}
        if extractor is html or not source.problems:
            return
    elif document.url.startswith("http") and (reason := likely.reason_in_answer(document.body)):
        out.extractor = out.findings.kind = likely.ANSWER
        out.lead(document.url, reason)
        return
    out.extractor = out.findings.kind = extractor.NAME
    try:
        extractor.read(source, out)
    except (csv.Error, RecursionError) as error:
        source.problems.append(f"broken {extractor.NAME} document, read as text: {error}")
    if source.problems and extractor is not text:
        out.extractor = text.NAME
        text.scan(source.text, out)
    for problem in source.problems:
        out.problem(problem)


def _complaint(source: Source) -> str:
    said = " ".join(map(str, source.xml.itertext())) if source.format == "xml" else source.text
    return "it sent a web page" if source.format == "html" else f"it said: {said.strip()[:150]}"


def extract_failure(url: str, state: State | None, reason: str) -> Findings:
    """For a follow-up that got no usable answer: how to go on without it."""
    out = Collector(url)
    if state and "api" in state:
        _skip_page(state, reason, out)
    return out.finish()


def _skip_page(state: State, reason: str, out: Collector) -> None:
    out.findings.kind = state["reader"]
    paging.skip(out, state, _PAGED[state["reader"]], reason)


def read_saved(path: Path, url: str | None = None) -> Findings:
    """A file, read as if it had been fetched from url."""
    try:
        with path.open("rb") as file:
            body = file.read(MAX_SAVED_BYTES + 1)
    except OSError as error:
        raise WmscoutError(f"Cannot read {path}: {error.strerror}.") from None
    if len(body) > MAX_SAVED_BYTES:
        raise WmscoutError(f"{path} is over the limit of {MAX_SAVED_BYTES >> 20} MB.")
    return extract(Document(url or path.resolve().as_uri(), body))
