import re

import pytest

from tests.wmscout.reference_pages import DOCS, expected_pages

README = DOCS.parent / "README.md"
PAGES = sorted(DOCS.glob("*.md"))


def test_every_setting_and_command_is_documented():
    for path, text in expected_pages():
        assert path.read_text() == text, "run: python -m tests.wmscout.reference_pages"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README.read_text()] == []


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_code_map_names_only_what_exists():
    paths = re.findall(r"`(\w+/[\w./]*)`", (DOCS / "contributing.md").read_text())
    assert len(paths) > 50
    assert [path for path in paths if not (DOCS.parent / path).exists()] == []


def test_the_code_map_leaves_out_no_module():
    named = (DOCS / "contributing.md").read_text()
    named += re.sub(r"`(?=\w)", "`spider/", (DOCS / "crawling.md").read_text())
    parts = [
        path.relative_to(DOCS.parent)
        for package in ("catalog", "harvester", "spider", "api", "wmscout")
        for path in (DOCS.parent / package).glob("[a-z]*")
        if path.suffix in ("", ".py")
    ]
    assert [str(part) for part in parts if f"`{part}" not in named] == []
