import pytest

from catalog.clock import SharedClock
from tests.catalog.backends import catalog, clock, database_url, postgres_url

__all__ = ["catalog", "clock", "database_url", "postgres_url"]


@pytest.fixture
def urls(catalog, clock, monkeypatch):
    """A URL database whose leases and politeness go by the driven clock."""
    monkeypatch.setattr(SharedClock, "__call__", lambda self: clock())
    return catalog.urls
