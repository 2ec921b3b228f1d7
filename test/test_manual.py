"""The manual is true."""

import re
import subprocess
import sys

import pytest
from support import ROOT, blocks, cli, commands
from typer.main import get_command

from multimodal_perception.cli import app

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_commands_that_need_no_robot_run(things, tmp_path):
    """Those in `sh` blocks, in the manual's order. `console` blocks need ROS, a robot, data or minutes.

    The two tutorials are run by test_real_data.py and robot/test_yarp.py.
    """
    (tmp_path / "my_things").symlink_to(things)
    pages = [ROOT / name for name in ("README.md", "docs/own-data.md", "docs/models.md")]
    assert {page for page in PAGES if blocks(page, "sh")} == {*pages, ROOT / "docs/phone-video.md"}
    said = "".join(cli(*words, cwd=tmp_path).stdout for page in pages for words in commands(page, "sh"))
    assert float(re.search(r"ARI (\S+)", said)[1]) > 0.85
    code = "".join(blocks(ROOT / "docs/python.md", "python"))
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_other_command_parses_and_every_link_leads_somewhere(page):
    for name, *words in commands(page, "console"):
        get_command(app).commands[name].make_context(name, words)
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_reference_is_current():
    made = subprocess.run(
        [sys.executable, ROOT / "tools/reference_page.py"], capture_output=True, text=True, check=True
    )
    assert made.stdout == (ROOT / "docs/reference.md").read_text(), "run `make docs`"
