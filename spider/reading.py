"""From a server's reply to a result: what the page holds, or why there is none."""

import re
from collections.abc import Sequence

import ada_url

from catalog.model import Verdict
from catalog.urls.frontier import Visit
from harvester.network.failures import FetchError
from harvester.network.robots import TOKEN
from spider import likely
from spider.extractors import Document, Findings, FollowUp, extract, extract_failure
from spider.fetcher import Reply
from spider.results import Result, Setback

_ORDER = re.compile(r"[\w-]+(?:\s*:\s*[\w-]+)?")  # with its value: max-image-preview: none
_FOR_A_ROBOT = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:")


def read_reply(visit: Visit, request: FollowUp | None, reply: Reply) -> Result:
    if reply.location:
        return _redirect(visit, reply.location)
    if reply.is_unreadable and reply.status < 400:
        kind = reply.content_type.partition(";")[0][:100] or "a binary file"
        return Result(visit, setback=Setback("unreadable file type", f"it is {kind}, not a page"))
    if reply.status < 300:
        state = request.state if request else None
        findings = extract(Document(visit.url, reply.body, reply.content_type, state))
        if reply.cut_off:
            findings.problems.append(reply.cut_off)
        return Result(visit, _obeying(reply.robots_tags, findings))
    is_passing = reply.status >= 500 or reply.status in (408, 429)
    setback = Setback(f"HTTP {reply.status}", f"it answered HTTP {reply.status}", is_passing)
    if request:
        return Result(visit, extract_failure(visit.url, request.state, setback.reason), "", setback)
    # Map servers and catalogues show themselves in errors; an error page's links are old.
    found = extract(Document(visit.url, reply.body, reply.content_type))
    _obeying(reply.robots_tags, found)
    kept = Findings(leads=found.leads, follow_ups=found.follow_ups)
    is_service = reply.status == 400 and likely.reason_to_ask(visit.url, visit.anchor)
    if is_service or found.kind == likely.ANSWER:
        kept.kind = likely.ANSWER
    return Result(visit, kept, setback=setback)


def read_failure(visit: Visit, request: FollowUp | None, error: FetchError) -> Result:
    is_passing = error.verdict is not Verdict.OVER_LIMIT
    setback = Setback(error.verdict.value.replace("_", " "), error.reason, is_passing)
    findings = extract_failure(visit.url, request.state, error.reason) if request else Findings()
    return Result(visit, findings, setback=setback)


def _redirect(visit: Visit, location: str) -> Result:
    try:
        target = ada_url.join_url(visit.url, location).partition("#")[0]
    except ValueError:
        target = ""
    if not target.startswith(("http://", "https://")):
        return Result(visit, setback=Setback("bad redirect", "it redirects to no web address"))
    if target == visit.url:
        return Result(visit, setback=Setback("bad redirect", "it redirects to itself"))
    return Result(visit, redirect=target)


def _obeying(robots_tags: Sequence[str], findings: Findings) -> Findings:
    """Applies the X-Robots-Tag headers that are not meant for another robot."""
    orders: set[str] = set()
    for tag in map(str.lower, robots_tags):
        named = _FOR_A_ROBOT.match(tag)
        if not named or named[1] == TOKEN:
            orders.update(_ORDER.findall(tag[named.end() :] if named else tag))
    findings.noindex |= bool(orders & {"noindex", "none"})
    if orders & {"nofollow", "none"}:
        findings.links, findings.leads, findings.follow_ups = [], [], []
    return findings
