"""The operator's blocks, in memory, so that judging a link neither waits nor fails."""

from catalog.identity import server_id
from catalog.store.blocks import Blocks
from catalog.store.restrictions import BLOCK, Restrictions


class BlockList:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self.refresh()

    def refresh(self) -> None:
        rules = self._blocks.rules(BLOCK)
        self._rules = Restrictions((each.kind, each.target, each.action) for each in rules)

    def covers(self, url: str) -> bool:
        return bool(self._rules) and self._rules.cover(BLOCK, server_id(url), url)
