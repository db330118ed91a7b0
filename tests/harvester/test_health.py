from contextlib import ExitStack

import pytest

from catalog.search.parameters import SearchParameters
from catalog.store.checks import Checks
from catalog.store.health import layer_health
from harvester.health import HealthCheck
from tests.servers.loopback import Reply
from tests.servers.scripted_wms import EXCEPTION, ScriptedWms, image
from wmscout.network import build_harvester
from wmscout.settings import Settings


@pytest.fixture
def wms():
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(ScriptedWms(*args, **options))


@pytest.fixture
async def harvester(catalog):
    async with build_harvester(Settings(public_internet=False, delay=0), catalog) as opened:
        yield opened


async def add(harvester, server):
    outcomes = []
    await harvester.harvest_urls([server.endpoint], outcomes.append)
    return outcomes[0].server_id


async def check(harvester):
    harvester.catalog.clock.advance(60)
    health = HealthCheck(harvester, lambda _: None)
    await health.check_all()
    return health.round


def status(catalog, id):
    return catalog.store.servers.get(id).status


def found(catalog, **parameters):
    hits = catalog.index.search(SearchParameters(collapse=False, **parameters)).hits
    records = catalog.store.layers.get_many(hit.id for hit in hits)
    return [record.layer.name for record in records.values()]


async def test_tells_the_ways_of_not_drawing_apart(harvester, catalog, wms):
    svg = Reply("<svg xmlns='http://www.w3.org/2000/svg'/>", content_type="image/svg+xml")
    server = wms(
        {
            "draws": image(),
            "mislabelled": Reply(image("JPEG").body, content_type="text/html"),
            "blank": image(blank=True),
            "blank_jpeg": image("JPEG", blank=True),
            "exception": Reply(EXCEPTION, content_type="image/png"),
            "svg": svg,
            "cut": Reply(image().body[:60], content_type="image/png"),
            "crash": Reply("boom", 500),
        }
    )
    id = await add(harvester, server)
    for _ in range(3):
        await check(harvester)
    maps = {each.layer: each for each in Checks(catalog.store).of(id) if each.kind == "map"}
    assert {name: each.outcome for name, each in maps.items()} == {
        "draws": "draws",
        "mislabelled": "draws",
        "blank": "blank",
        "blank_jpeg": "blank",
        "exception": "error_as_200",
        "svg": "error_as_200",
        "cut": "error_as_200",
        "crash": "error",
    }
    assert "no database" in maps["exception"].reason
    assert all(each.seconds > 0 for each in maps.values())
    assert status(catalog, id) == "degraded"
    assert len(found(catalog, status="degraded")) == 8


async def test_samples_a_few_layers_a_round_until_all_are_seen(harvester, wms):
    server = wms({f"layer{number}": image() for number in range(9)})
    await add(harvester, server)
    for rounds in (1, 2, 3):
        await check(harvester)
        assert len(server.maps_asked) == 3 * rounds
    assert set(server.maps_asked) == set(server.layers)


async def test_one_broken_layer_among_many_leaves_the_server_up(harvester, catalog, wms):
    server = wms({f"layer{number}": image() for number in range(12)})
    id = await add(harvester, server)
    for _ in range(4):
        await check(harvester)
    server.layers["layer5"] = Reply(EXCEPTION)
    for _ in range(5):
        await check(harvester)
        assert status(catalog, id) == "up"
    outcomes = [each.outcome for each in Checks(catalog.store).of_layers(id).values()]
    assert outcomes.count("error_as_200") == 1


async def test_a_big_server_degrades_and_recovers_within_a_round(harvester, catalog, wms):
    names = [f"layer{number}" for number in range(30)]
    server = wms(dict.fromkeys(names, image()))
    id = await add(harvester, server)
    for _ in range(10):
        await check(harvester)
    server.layers = dict.fromkeys(names, Reply(EXCEPTION))
    for _ in range(6):
        await check(harvester)
        assert status(catalog, id) == "degraded"
    server.layers = dict.fromkeys(names, image())
    await check(harvester)
    assert status(catalog, id) == "up"


async def test_a_scheduled_round_asks_for_capabilities_only_in_doubt(
    harvester, catalog, clock, wms
):
    fine, dying = wms({"a": image()}), wms({"b": image()}, host="127.0.0.2")
    ids = [await add(harvester, each) for each in (fine, dying)]
    dying.stop()
    fine.requests.clear()
    clock.advance(60)
    for _ in range(2):  # the second stands for a job that is taken over
        await HealthCheck(harvester, lambda _: None).check_maps(not_sampled_since=clock())
    assert [each.query["request"] for each in fine.requests] == ["GetMap"]
    assert [status(catalog, id) for id in ids] == ["up", "down"]


async def test_uptime_is_weighted_by_time(harvester, catalog, clock, wms):
    server = wms({"a": image()})
    id = await add(harvester, server)
    for days, outage in [(1, None), (1, None), (0, Reply("", 500)), (6, Reply("", 500))]:
        clock.advance(days=days)
        server.instead = outage
        await harvester.harvest_servers([id])
    availability = Checks(catalog.store).availability(id)
    assert (availability.checks, availability.uptime) == (5, pytest.approx(0.25))
    assert availability.latency > 0


async def test_pruning_forgets_the_samples_of_layers_that_are_gone(harvester, catalog, wms):
    server = wms({"radar_0900": image(), "coast": image()})
    await add(harvester, server)
    await check(harvester)
    server.layers = {"radar_1000": image(), "coast": image()}
    await check(harvester)

    def samples():
        with catalog.store.database.read() as connection:
            return len(connection.execute(layer_health.select()).all())

    assert samples() == 3
    Checks(catalog.store).prune(before=0)
    assert samples() == 2
