"""The manual's examples run, its links lead somewhere, and it covers every command, name and column."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import frace
from frace.cli.app import app
from frace_storage import schema
from tests.support import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
EXTRAS = {"cmaes.md": "modcma", "mining.md": "modcma"}


def examples(page):
    """The page's shell and Python blocks. Python blocks in a row make one script."""
    found = []
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python" and found and found[-1][0] == "python":
            found[-1][1] += code
        elif language in ("python", "sh"):
            found.append([language, code])
    return found


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    if page.name in EXTRAS:
        pytest.importorskip(EXTRAS[page.name])
    if page.name == "running-time.md" and not shutil.which("minisat"):
        pytest.skip("minisat is not installed")
    folder = shutil.copytree(DOCS / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment["LOKY_MAX_CPU_COUNT"] = "1"  # starting workers is most of these examples' time
    script = ""
    for language, code in examples(page):
        if language == "python":
            script += code  # later blocks use the names of earlier ones
            (folder / "page.py").write_text(script)
        command = (
            [sys.executable, "page.py"] if language == "python" else ["bash", "-eo", "pipefail", "-c", code]
        )
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    groups = [("frace", typer.main.get_command(app))]
    for prefix, group in groups:
        for name, command in group.commands.items():
            assert f"{prefix} {name}" in (DOCS / "cli.md").read_text()
            if hasattr(command, "commands"):
                groups.append((f"{prefix} {name}", command))
            for option in command.params:
                spellings = [each for each in option.opts + option.secondary_opts if each.startswith("--")]
                assert not spellings or any(each in manual for each in spellings), spellings


def test_every_public_name_exists_and_is_documented():
    for name in frace.__all__:
        assert getattr(frace, name)
        assert re.search(rf"`(frace\.)?{name}\b", (DOCS / "api.md").read_text()), name


def test_every_column_is_documented():
    page = (DOCS / "schema.md").read_text()
    for table in schema.metadata.tables.values():
        assert [name for name in (table.name, *table.columns.keys()) if f"`{name}`" not in page] == []
