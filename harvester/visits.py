"""One visit to an endpoint or a saved document: fetch it, and read it unless it is unchanged."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from catalog.model import Verdict
from catalog.store.records import Origin, Provenance
from catalog.store.schedule import Known
from harvester.capabilities import READER_VERSION, NotWMS
from harvester.evidence import Redirect, redirect_of
from harvester.lanes import DeadHosts
from harvester.negotiation import negotiate
from harvester.network.answer import Answer
from harvester.network.client import MB, Client, too_big
from harvester.network.failures import FetchError, HostBusy
from harvester.parsing.pool import ParserLost, ParserPool, Pieces
from harvester.parsing.reading import Order, Reading, read_document
from harvester.probes import Probes

_MAX_VALIDATOR_LENGTH = 300


@dataclass(slots=True)
class Visit:
    endpoint: str  # or a saved document's path
    origin: Origin
    known: Known | None = None
    provenance: Provenance | None = None
    expects_wms: bool = True
    attempts: int = 0  # that were postponed
    # What came of it. With the verdict WMS and no reading, the stored document still holds.
    verdict: Verdict | None = None
    reason: str = ""
    postponed_for: float | None = None
    found_no_connection: bool = False
    reading: Reading | None = None
    private: bool = False
    redirect: Redirect | None = None
    elsewhere_is_dead: bool = False
    validators: dict[str, str | None] = field(default_factory=dict)
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.known and self.known.origin == Origin.OPERATOR:
            self.origin = Origin.OPERATOR

    @classmethod
    def again(cls, server: Known) -> "Visit":
        return cls(server.endpoint, Origin(server.origin), server)

    @property
    def home(self) -> str:
        """Where the service lives."""
        return self.redirect.endpoint if self.redirect and self.redirect.is_move else self.endpoint


class _NeedsBody(Exception):
    """The server says that nothing changed, but the document has to be read again."""


class Visitor:
    def __init__(self, client: Client, pool: ParserPool, probes: Probes) -> None:
        self._client = client
        self._pool = pool
        self._probes = probes

    async def visit(self, visit: Visit, dead_hosts: DeadHosts) -> None:
        """Fills in what came of it."""
        started = time.monotonic()
        try:
            dead_hosts.check(visit.endpoint)
        except FetchError as error:
            visit.verdict, visit.reason = error.verdict, error.reason
            visit.found_no_connection = error.is_no_connection
            return
        try:
            try:
                await self._ask(visit, dead_hosts, await self._is_current(visit))
            except _NeedsBody:
                await self._ask(visit, dead_hosts, None)
        except HostBusy as busy:
            visit.reason, visit.postponed_for = busy.reason, busy.seconds
        except (FetchError, NotWMS) as error:
            visit.verdict, visit.reason = error.verdict, error.reason
            if isinstance(error, FetchError):
                visit.found_no_connection = error.is_no_connection
                dead_hosts.failed(visit.endpoint, error, time.monotonic() - started)

    async def visit_file(self, visit: Visit) -> None:
        known, limits = visit.known, self._client.limits
        is_current = known and known.reader_version >= READER_VERSION
        order = Order(
            max_bytes=limits.max_bytes,
            stored_hash=known.content_hash if known and is_current else None,
        )
        try:
            with Path(visit.endpoint).open("rb") as file:
                size = Path(visit.endpoint).stat().st_size
                if size > limits.max_bytes:
                    raise too_big(limits)
                visit.reading = await read_in(self._pool, lambda: _pieces(file), size, order)
            visit.verdict = Verdict.WMS
        except OSError as error:
            visit.reason = f"can't be read: {(error.strerror or str(error)).lower()}"
        except (FetchError, NotWMS) as error:
            visit.verdict, visit.reason = error.verdict, error.reason

    async def _is_current(self, visit: Visit) -> Known | None:
        """The stored server, if the same document would give the same record again."""
        known = visit.known
        if (
            known is None
            or known.reader_version < READER_VERSION
            or known.origin != visit.origin
            or known.private != bool(self._client.credentials_for(visit.endpoint))
        ):
            return None
        plan = known.plan
        if plan.elsewhere and await self._probes.is_dead(plan.elsewhere) != plan.elsewhere_is_dead:
            return None
        return known

    async def _ask(self, visit: Visit, dead_hosts: DeadHosts, current: Known | None) -> None:
        credentials = self._client.credentials_for(visit.endpoint)
        visit.private = credentials is not None
        conditions = _conditions(current)

        async def read(answer: Answer) -> Reading | None:
            dead_hosts.answered(visit.endpoint)
            visit.seconds = answer.seconds
            visit.redirect = self._redirect(visit, answer)
            stored_hash = current.content_hash if current and current.url == visit.home else None
            if answer.status == 304 and conditions:
                if not stored_hash:
                    raise _NeedsBody
                return None
            if answer.spool.digest == stored_hash:
                return None
            return await self._read(
                answer,
                visit,
                secrets=credentials.replacements if credentials else (),
                stored_hash=stored_hash,
            )

        answer, visit.reading = await negotiate(
            self._client,
            visit.endpoint,
            read,
            is_whole=lambda reading: (
                not (reading.prepared.truncated if reading else current and current.truncated)
            ),
            obey_robots=visit.origin is not Origin.OPERATOR,
            expects_wms=visit.expects_wms,
            headers=conditions,
        )
        visit.verdict, visit.seconds = Verdict.WMS, answer.seconds
        visit.redirect = self._redirect(visit, answer)
        if answer.status != 304:
            visit.validators = {
                "etag": _validator(answer, "ETag"),
                "last_modified": _validator(answer, "Last-Modified"),
            }

    def _redirect(self, visit: Visit, answer: Answer) -> Redirect | None:
        """A private service neither moves nor is moved onto."""
        redirect = None if visit.private else redirect_of(visit.endpoint, answer)
        return None if redirect and self._client.credentials_for(redirect.endpoint) else redirect

    async def _read(
        self,
        answer: Answer,
        visit: Visit,
        secrets: tuple[tuple[str, str], ...],
        stored_hash: str | None,
    ) -> Reading | None:
        async def read_with(dead_origins: frozenset[str]) -> Reading | None:
            order = Order(
                max_bytes=self._client.limits.max_bytes,
                answered=visit.home,
                redirected_to=visit.redirect.endpoint if visit.redirect else None,
                charset=answer.charset,
                dead_origins=dead_origins,
                private=visit.private,
                secrets=secrets,
                stored_hash=stored_hash,
            )
            return await read_in(self._pool, answer.spool.pieces, answer.spool.size, order)

        presumed_dead = self._probes.lately_dead()
        reading = await read_with(presumed_dead)
        if reading and (origin := reading.elsewhere):
            visit.elsewhere_is_dead = await self._probes.is_dead(origin)
            if visit.elsewhere_is_dead != (origin in presumed_dead):
                return await read_with(presumed_dead ^ {origin})
        return reading


async def read_in(pool: ParserPool, pieces: Pieces, size: int, order: Order) -> Reading | None:
    """Raises NotWMS, also where the document costs its parser process."""
    try:
        result = await pool.run(read_document, pieces, size, order)
    except ParserLost as error:
        raise NotWMS(Verdict.OVER_LIMIT, str(error)) from None
    if isinstance(result, NotWMS):
        raise result
    return result


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    while piece := file.read(MB):
        yield piece


def _conditions(current: Known | None) -> dict[str, str]:
    if current is None or current.truncated:
        return {}
    headers = {"If-None-Match": current.plan.etag, "If-Modified-Since": current.plan.last_modified}
    return {name: value for name, value in headers.items() if value}


def _validator(answer: Answer, header: str) -> str | None:
    value = answer.headers.get(header, "")
    is_sendable = value.isascii() and value.isprintable() and len(value) <= _MAX_VALIDATOR_LENGTH
    return value if value and is_sendable else None
