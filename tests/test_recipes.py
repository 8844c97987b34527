"""Runs the code of each recipe page at toy size. docs/development.md gives the conventions."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

import pytest
from installing import pip_install, visible
from typer.main import get_command

from zoo.cli.main import app
from zoo.registry.plugins import installed
from zoo.registry.recipe import resolve_recipe

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS / "index.md", *sorted(DOCS.glob("recipes/*.md"))]
PIECE = re.compile(
    r"^<!-- toy: (?P<old>[^\n]+?) => (?P<new>[^\n]*?) ?-->$"
    r"|^(?P<not_run><!-- not run: [^\n]+ -->\n+)?"
    r'```(?P<language>\w*)(?: title="(?P<file>[^"]+)")?[^\n]*\n(?P<code>.*?)^```$',
    re.MULTILINE | re.DOTALL,
)
TRAINER = import_module("zoo.train.fit")
TOY_SETTINGS = {"epochs": 1, "epoch_photos": 1, "size": 64, "pretrained": False}
TOY_TEXT = [
    (r" --minutes [\d.]+", ""),
    (r"minutes=[\d.]+", "minutes=None"),
    ("pretrained=True", "pretrained=False"),
]


def commands_in(code):
    """Each command's variables, its words, and the file that takes its output."""
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            variables = dict(each.split("=", 1) for each in takewhile(lambda w: "=" in w, words))
            words = words[len(variables) :]
            yield (variables, words[:-2], words[-1]) if ">" in words else (variables, words, None)


def parse(arguments):
    command = get_command(app)
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("zoo", arguments)


class Reader:
    """Follows one page, in the current folder."""

    def __init__(self, cli, stack, request):
        self.cli, self.stack, self.request = cli, stack, request
        self.names = {"__name__": "__main__", "request": self}
        self.site = request.getfixturevalue("tmp_path_factory").mktemp("site")

    def getfixturevalue(self, name):
        """At full size, since other tests share the fixture."""
        with patch.object(TRAINER, "resolve_recipe", resolve_recipe):
            return self.request.getfixturevalue(name)

    def follow(self, page):
        changes, ran = list(TOY_TEXT), 0
        for piece in PIECE.finditer(page):
            if piece["old"]:
                assert piece["old"] in page[piece.end() :], f"Nothing follows for {piece[0]}"
                changes.insert(0, (re.escape(piece["old"]), piece["new"].replace("\\", r"\\")))
                continue
            code = piece["code"]
            for old, new in changes:
                code = re.sub(old, new, code)
            if piece["file"]:
                Path(piece["file"]).parent.mkdir(parents=True, exist_ok=True)
                Path(piece["file"]).write_text(code, encoding="utf-8")
            elif piece["language"] in ("python", "sh"):
                getattr(self, piece["language"])(code, run=not piece["not_run"])
                ran += not piece["not_run"]
        assert ran, "The page has no block that runs."

    def python(self, code, run):
        compiled = compile(code, "<the page>", "exec")
        if run:
            exec(compiled, self.names)

    def sh(self, code, run):
        for variables, words, file in commands_in(code):
            if run:
                printed = self.command(variables, words)
                if file:
                    Path(file).write_text(printed, encoding="utf-8")
            elif words[0] == "zoo":
                parse(words[1:])

    def command(self, variables, words):
        if words[0] == "cd":
            return os.chdir(words[1])
        if words[:2] == ["pip", "install"]:
            pip_install(self.site, *words[2:])
            return self.stack.enter_context(visible(self.site))
        if words[0] == "zoo" and not variables:
            result = self.cli(*words[1:])
            assert result.code == 0, f"{shlex.join(words)}\n{result.out}\n{result.err}"
            return result.out
        program = shutil.which(words[0], path=Path(sys.executable).parent) or words[0]
        environment = os.environ | variables
        result = subprocess.run(
            [program, *words[1:]], env=environment, capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, f"{shlex.join(words)}\n{result.stdout}\n{result.stderr}"
        return result.stdout


@pytest.fixture
def reader(cli, request, tmp_path, monkeypatch, reef):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(installed(), "entries", dict(installed().entries))
    monkeypatch.setattr(
        TRAINER,
        "resolve_recipe",
        lambda source, settings: resolve_recipe(source, {**settings, **TOY_SETTINGS}),
    )
    Path("dive-07").mkdir()
    for photo in sorted(reef.glob("test/images/*"))[:4]:
        shutil.copy(photo, "dive-07")
    with ExitStack() as stack:
        yield Reader(cli, stack, request)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs_as_written(reader, page):
    reader.follow(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("page", "says"),
    [
        ("```sh\nzoo info mdp\n```", "Unknown name"),
        ("<!-- not run: it is long -->\n```sh\nzoo data draw --size 3\n```", "No such option"),
        ("<!--\n```python\nassert 0, 'hidden'\n```\n-->", "hidden"),
        ("<!-- toy: 300 => 3 -->\n```sh\nzoo list\n```", "Nothing follows"),
        ("```text\nzoo list\n```", "no block that runs"),
    ],
)
def test_a_stale_page_fails(reader, page, says):
    with pytest.raises(Exception, match=says):
        reader.follow(page)
