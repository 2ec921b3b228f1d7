"""The package as users install it, from the committed tree and away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, json_lines

from multimodal_perception.cli.processes import private_domain
from multimodal_perception.graph import confinement

pytestmark = pytest.mark.install

# The ROS wheels set these, and children would inherit them.
NO_ROS = {
    name: value
    for name, value in os.environ.items()
    if name not in ("LD_LIBRARY_PATH", "PYTHONPATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
}


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, timeout=900, **options)


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    return tmp_path / "clone"


def test_pip_installs_the_offline_commands_with_no_ros(clone, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    pip, here = [tmp_path / "env/bin/pip", "--quiet"], {"env": NO_ROS, "cwd": tmp_path}
    run(*pip, "wheel", "--no-deps", clone, **here)
    for index, source in enumerate([next(tmp_path.glob("*.whl")), f"git+file://{clone}"]):
        run(*pip, "install", "--no-compile", "--constraint", ROOT / "requirements/lock.txt", source, **here)
        command = {"command": tmp_path / "env/bin/multimodal-perception", **here}
        cli("simulate", f"bag{index}", "--episodes", 3, **command)
        cli("replay", f"bag{index}", "--out", f"{index}.jsonl", **command)
        assert len(json_lines(tmp_path / f"{index}.jsonl")) == 3
        assert "need ROS 2" in cli("run", ok=False, **command).stderr
        run(*pip, "uninstall", "--yes", "multimodal-perception", **here)


@pytest.mark.parametrize(("version", "present"), [("3.10", ["pandas==1.3.5"]), ("3.13", [])])
def test_the_oldest_and_the_newest_python_run_a_lesson(clone, tmp_path, version, present):
    """Ubuntu 22.04 has that pandas. PyTorch comes from conda-forge, since PyPI's brings gigabytes of CUDA."""
    prefix, here = tmp_path / "env", {"env": NO_ROS, "cwd": tmp_path}
    create = [os.environ["CONDA"], "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    run(*create, "--prefix", prefix, f"python={version}", "pip", "pytorch-cpu", **here)
    locked = (ROOT / "requirements/lock.txt").read_text().splitlines()
    (tmp_path / "lock.txt").write_text("\n".join(line for line in locked if not line.startswith("torch==")))
    install = [prefix / "bin/pip", "--quiet", "install", "--no-compile"]
    for package in present:
        run(*install, "--no-deps", package, **here)
    run(*install, "--constraint", "lock.txt", clone, **here)
    command = {"command": prefix / "bin/multimodal-perception", **here}
    cli("simulate", "bag", "--episodes", 5, **command)
    assert cli("replay", "bag", "--out", "percepts.jsonl", "--save", "model", **command).stderr == ""
    assert [len(each["observed"]) for each in json_lines(tmp_path / "percepts.jsonl")] == [3] * 5
    assert json.loads(cli("evaluate", "percepts.jsonl", "bag", "--json", **command).stdout)["percepts"] == 5


@pytest.mark.parametrize("options", [[], ["--symlink-install"]])
def test_colcon_builds_nodes_that_run(clone, tmp_path, options):
    prefixes = {name: os.environ.get(name, sys.prefix) for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH")}
    environment = os.environ | prefixes | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run("colcon", "build", *options, "--cmake-args", "-DBUILD_TESTING=OFF", cwd=tmp_path, env=environment)
    installed = tmp_path / "install/multimodal_perception"
    assert (installed / "share/multimodal_perception/launch/simulation.launch.py").is_file()
    script = f"""
        . install/local_setup.bash
        python3 -c 'import multimodal_perception.recordings.types as t; t.known_types(); print(t.__file__)'
        exec {installed}/lib/multimodal_perception/sense --ros-args -p sense:=smell
    """
    with private_domain() as domain:
        result = cli("-c", script, command="bash", ok=False, cwd=tmp_path, env=environment | confinement(domain))
    assert result.stdout.startswith(str(installed))
    assert "must be one of joints, vision, audio" in result.stderr
