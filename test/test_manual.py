"""The manual is true."""

import re
import shlex
import subprocess
import sys
from itertools import chain

import pytest
from support import COMMAND, ROOT, cli
from typer.main import get_command

from multimodal_perception.cli import app

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_commands_that_need_no_robot_run(things, tmp_path):
    """Those in `sh` blocks, in the manual's order. `console` blocks need ROS, a robot, data or minutes."""
    (tmp_path / "my_things").symlink_to(things)
    pages = [ROOT / name for name in ("README.md", "docs/own-data.md", "docs/models.md")]
    assert {page for page in PAGES if blocks(page, "sh")} == set(pages)
    lines = "".join(chain.from_iterable(blocks(page, "sh") for page in pages)).splitlines()
    said = ""
    for program, *words in (shlex.split(line, comments=True) for line in lines):
        assert program == COMMAND.name
        said += cli(*words, cwd=tmp_path).stdout
    assert float(re.search(r"ARI (\S+)", said)[1]) > 0.85
    code = "".join(blocks(ROOT / "docs/python.md", "python"))
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_other_command_parses_and_every_link_leads_somewhere(page):
    for line in chain.from_iterable(block.splitlines() for block in blocks(page, "console")):
        if line.startswith("multimodal-perception "):
            name, *words = shlex.split(line, comments=True)[1:]
            get_command(app).commands[name].make_context(name, words)
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_reference_is_current():
    made = subprocess.run(
        [sys.executable, ROOT / "tools/reference_page.py"], capture_output=True, text=True, check=True
    )
    assert made.stdout == (ROOT / "docs/reference.md").read_text(), "run `make docs`"
