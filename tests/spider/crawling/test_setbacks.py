"""A crawl loses nothing to a crash, an absent database or a host that hangs."""

import threading

import pytest

from catalog.identity import server_id
from tests.servers.programs import wait_until
from tests.servers.scripted_wms import ScriptedWms
from tests.spider.crawling.sites import page

RECORD = page(("/wms", "As WMS"), title="Peat bogs")


class Killed(Exception):
    pass


def descriptions_of(catalog, site):
    contexts = catalog.store.provenance.get(server_id(site.endpoint)).contexts
    return [(each.url, each.title) for each in contexts]


def test_a_description_outlasts_a_crash_between_the_two_databases(
    crawl, catalog, database_url, monkeypatch
):
    def die(_):
        raise Killed

    with ScriptedWms({"roads": None}) as site:
        site.routes |= {"/": page("/record"), "/record": RECORD}
        crawl(f"{site.endpoint}?SERVICE=WMS", harvests=True)
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(catalog.store.provenance, "add_many", die)
            crawl(site.url)
        crawl(site.url)
    assert descriptions_of(catalog, site) == [(f"{site.url}/record", "Peat bogs")]


def test_a_description_that_comes_while_its_server_is_asked_is_kept(crawl, catalog, database_url):
    with ScriptedWms({"roads": None}) as site:
        answer, is_asked = site.routes["/wms"], threading.Event()

        def after_the_record(request):
            if "request" in request.query:
                is_asked.set()
                wait_until(lambda: catalog.urls.pages.get(f"{site.url}/record"))
            return answer(request)

        site.routes |= {
            "/wms": after_the_record,
            "/": lambda _: is_asked.wait(60) and page("/record"),
        }
        site.routes["/record"] = RECORD
        crawl(f"{site.endpoint}?SERVICE=WMS", site.url, harvests=True)
    assert descriptions_of(catalog, site) == [(f"{site.url}/record", "Peat bogs")]


def test_a_saved_file_describes_a_known_server(crawl, catalog, tmp_path):
    with ScriptedWms({"roads": None}) as site:
        crawl(f"{site.endpoint}?SERVICE=WMS", harvests=True)
        saved = tmp_path / "record.html"
        saved.write_text(page((site.endpoint, "As WMS"), title="Peat bogs"))
        crawl(saved)
    assert descriptions_of(catalog, site) == [(str(saved), "Peat bogs")]
