import cv2
import numpy as np
import soundfile
from support import cli, json_lines

from multimodal_perception.models import load_model


def test_a_concept_is_written_as_files(taught, tmp_path):
    binder = load_model(taught).binder
    concept = min(binder.concepts())
    name, point = f"concept_{concept}", ",".join("1" * len(binder.extent(concept)[0]))
    cli("imagine", taught, name, "--parameters", point, "--walk", 3, "--out", tmp_path)
    assert np.ptp(cv2.imread(str(tmp_path / f"{name}_vision.png"))) > 100
    assert np.ptp(soundfile.read(tmp_path / f"{name}_audio.wav")[0]) > 0.5
    assert np.loadtxt(tmp_path / f"{name}_joints.csv", delimiter=",", skiprows=1).shape == (49, 8)
    assert cv2.imread(str(tmp_path / f"{name}-walk.png")).std() > 10
    assert f"the concepts are {name}" in cli("imagine", taught, "cat", ok=False).stderr


def test_the_first_papers_preset_runs_on_its_own_layout(tmp_path):
    cli("simulate", "bag", "--episodes", 12, "--layout", "droniou2015", cwd=tmp_path)
    short = ["--config", "droniou2015", "--set", "gated.stages=[20,20,20]"]
    cli("replay", "bag", *short, "--save", "model", "--out", "percepts.jsonl", cwd=tmp_path)
    assert [len(percept["observed"]) for percept in json_lines(tmp_path / "percepts.jsonl")] == [3] * 12
    model = load_model(tmp_path / "model")
    assert [sense.size for sense in model.senses.values()] == [600, 400, 620]
    pictures = model.binder.state()["memory/rows/vision"].reshape(-1, 20, 20)
    assert pictures[:, 2:-2, 2:-2].sum() > 0.9 * pictures.sum() > 0
    concept = next(iter(model.binder.concepts()))
    assert "preferred_vision.png" in cli("imagine", "model", concept, "--preferred", cwd=tmp_path).stdout
