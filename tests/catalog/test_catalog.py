from stat import S_IMODE

import pytest

from catalog.catalog import Catalog


@pytest.mark.parametrize("part", ["store", "urls", "index"])
def test_a_new_data_directory_is_its_owners_alone(part, database_url, tmp_path):
    data_dir = tmp_path / "missing" / "data"
    with Catalog(data_dir, database_url=database_url) as catalog:
        getattr(catalog, part)
    assert S_IMODE(data_dir.stat().st_mode) == 0o700


def test_an_existing_data_directory_keeps_its_mode(data_dir):
    data_dir.mkdir()
    data_dir.chmod(0o750)
    with Catalog(data_dir) as catalog:
        assert not list(catalog.store.servers.all())
    assert S_IMODE(data_dir.stat().st_mode) == 0o750


def test_postgres_needs_no_data_directory(postgres_url, data_dir):
    data_dir.touch()
    with Catalog(data_dir / "impossible", database_url=postgres_url) as catalog:
        assert not list(catalog.store.servers.all())
