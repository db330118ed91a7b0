"""Asks each server for a few of its layers, to learn whether they really draw."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace

from catalog.errors import InvalidParameter
from catalog.store.checks import Check, Checks, Outcome
from catalog.store.records import LayerRecord
from catalog.store.store import Store
from harvester import images
from harvester.getmap import getmap_url
from harvester.images import BadAnswer, read_picture
from harvester.lanes import DeadHosts, Lanes
from harvester.layer_requests import Reply, ask_server
from harvester.network.client import Client
from harvester.network.failures import FetchError, HostBusy, Refused
from harvester.own_network import Excuses, OwnNetwork

LAYERS_A_ROUND = 3
SAMPLE_PIXELS = 256
SERVERS_AT_ONCE = 200


class Sampler:
    """One round. Its checks are recorded server by server, so an interrupted round keeps them."""

    def __init__(
        self,
        store: Store,
        client: Client,
        own_network: OwnNetwork,
        report: Callable[[list[Check]], None],
    ) -> None:
        self._store = store
        self._checks = Checks(store)
        self._client = client
        self._excuses = Excuses(own_network)
        self._report = report
        self._limits = replace(
            client.limits,
            total_seconds=min(client.limits.total_seconds, 2 * client.limits.timeout),
            max_bytes=images.MAX_BYTES,
            size_setting=None,
        )
        self._dead_hosts = DeadHosts(client.limits.timeout, for_good=True)

    async def sample(self, hosts_and_ids: Iterable[tuple[str, str]]) -> None:
        lanes = Lanes(SERVERS_AT_ONCE, self._client.politeness.delay)
        await lanes.drive_all(
            hosts_and_ids, lambda each: each[0], lambda each: self._sample_server(*each)
        )

    async def _sample_server(self, host: str, server_id: str) -> None:
        sample, found_no_connection = [], False
        for record in await asyncio.to_thread(self._choose_layers, server_id):
            try:
                outcome, reason, seconds = await self._sample_layer(record)
            except (Refused, HostBusy, InvalidParameter):
                continue  # nothing was sent, so nothing was learnt
            except FetchError as error:
                outcome, reason, seconds = Outcome.ERROR, error.reason, None
                found_no_connection |= error.is_no_connection
            now = self._store.clock()
            sample.append(Check(server_id, now, "map", outcome, reason, seconds, record.layer.name))
            if seconds is None and len(sample) > 1 and sample[-2].seconds is None:
                break  # twice no answer: the rest would only cost more timeouts
        if found_no_connection and await self._excuses.covers(host):
            sample = []
        await asyncio.to_thread(self._checks.record, sample)
        self._report(sample)

    def _choose_layers(self, server_id: str) -> list[LayerRecord]:
        ids = self._checks.layers_to_sample(server_id, LAYERS_A_ROUND)
        return list(self._store.layers.get_many(ids, include_hidden=True).values())

    async def _sample_layer(self, record: LayerRecord) -> tuple[Outcome, str, float | None]:
        # No EXCEPTIONS parameter: its default is XML, so an error can't pass for an image.
        url = getmap_url(
            record.server.info, record.layer, width=SAMPLE_PIXELS, height=SAMPLE_PIXELS
        )
        try:
            self._dead_hosts.check(url)
            reply = await ask_server(self._client, record.server, url, self._limits)
        except (Refused, HostBusy):
            raise
        except FetchError as error:
            self._dead_hosts.failed(url, error)
            raise
        self._dead_hosts.answered(url)
        if reply.status == 429:
            raise HostBusy("the server asks for fewer requests", 0)
        return *await asyncio.to_thread(_judge, reply), reply.seconds


def _judge(reply: Reply) -> tuple[Outcome, str]:
    try:
        picture = read_picture(reply.status, reply.body)
    except BadAnswer as error:
        return Outcome.ERROR if reply.status >= 400 else Outcome.ERROR_AS_200, str(error)
    return Outcome.BLANK if picture.is_blank() else Outcome.DRAWS, ""
