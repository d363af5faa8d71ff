"""Runs the examples in the README and the docs, and checks their links."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from whichnext.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return page.name


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace, ran = {}, 0
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            (script := tmp_path / "example.py").write_text(text)
            namespace = runpy.run_path(str(script), namespace, run_name="__main__")
            ran += 1
            continue
        for line in text.replace("\\\n", " ").splitlines():
            if line.startswith("$ whichnext"):
                assert main(shlex.split(line, comments=True)[2:]) == 0, line
                ran += 1
    assert ran


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w\- ]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in anchors, target


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_names_every_option(command, capsys):
    assert main([command, "--help"]) == 0
    options = set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    reference = set(re.findall(r"--[a-z-]+", (ROOT / "docs" / "commands.md").read_text()))
    assert "--help" in options
    assert not options - reference


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
