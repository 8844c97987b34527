import json
import re
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from typer.main import get_command

import zoo
from zoo.cli.main import app
from zoo.registry.plugins import installed
from zoo.registry.recipe import Recipe
from zoo.testing import SUITES

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built strictly: a broken link or anchor, or a page outside the menu, fails it."""
    folder = tmp_path_factory.mktemp("site")
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(folder), strict=True))
    return folder


def html(site, page):
    return (site / page / "index.html").read_text(encoding="utf-8")


def test_the_references_are_complete(site):
    catalogue, commands, api = (
        html(site, f"reference/{name}") for name in ("catalogue", "commands", "api")
    )
    assert [name for name in installed().entries if f"<code>{name}</code>" not in catalogue] == []
    assert [name for name in get_command(app).commands if f'id="zoo-{name}' not in commands] == []
    assert [name for name in zoo.__all__ if f'.{name}"' not in api] == []


def test_search_finds_written_and_generated_pages(site):
    entries = json.loads((site / "search/search_index.json").read_bytes())["docs"]
    found = {each["location"].partition("#")[0] for each in entries if "lightham" in each["text"]}
    assert {"mmsegmentation/", "reference/catalogue/"} <= found


def test_pages_load_nothing_from_another_host(site):
    loaded = r'<(?:script|img|iframe|link(?! rel="canonical"))[^>]*(?:src|href)="(?:https?:)?//'
    for page in site.rglob("*.html"):
        assert not re.search(loaded, page.read_text(encoding="utf-8")), page


@pytest.mark.parametrize("method", ["apgnet", "yolo", "mmsegmentation"])
def test_a_method_has_its_equations_drawn(site, method):
    assert '<div class="equation"><svg' in html(site, method)


def test_every_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text(encoding="utf-8")
    assert [name for name in Recipe.model_fields if f"`{name}`" not in page] == ["summary"]


def test_every_contract_is_documented():
    page = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    names = {contract.name for contracts, _ in SUITES.values() for contract in contracts}
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_readme_links_lead_somewhere():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [
        to for to in re.findall(r"]\((?!http)([^)#]+)", readme) if not (ROOT / to).exists()
    ] == []
