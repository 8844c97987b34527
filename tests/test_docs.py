import re
import shlex
from pathlib import Path

from zoo.registry.recipe import Recipe

ROOT = Path(__file__).parents[1]


def test_the_coral_study_runs_as_written(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^zoo (.*)", (ROOT / "docs/coral-study.md").read_text(), re.MULTILINE)
    for command in commands:
        result = cli(*shlex.split(re.sub(r"epochs=\d+", "epochs=1", command)))
        assert result.code == 0, result.err
    assert len(list(Path("outlined/overlays").iterdir())) == len(
        list(Path("corals/test").glob("*.jpg"))
    )
    assert Path("comparison/comparison.png").is_file()


def test_every_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text()
    assert [name for name in Recipe.model_fields if f"`{name}`" not in page] == ["summary"]


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
