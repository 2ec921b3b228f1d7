"""Teaching a model file, the Python API, and the examples."""

import csv
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import soundfile
from support import NAMES, ROOT, cli

from multimodal_perception import Perception, UserError
from multimodal_perception.models import load_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.report.panel import draw_panel
from multimodal_perception.signals.percept import Percept


def signals(things, index):
    return {"vision": cv2.imread(things / f"{index}.png")[..., ::-1], "audio": soundfile.read(things / f"{index}.wav")}


def test_a_model_file_is_taught_from_the_command_line(things, things_model, tmp_path):
    model = shutil.copy(things_model, tmp_path / "model")
    first, second, third = (each["id"] for each in json.loads(cli("concepts", model, "--json").stdout))
    cli("name", model, first, "=1+1")
    cli("merge", model, second, "=1+1")
    cli("forget", model, third)
    cli("freeze", model)
    assert [line.split()[::2] for line in cli("concepts", model).stdout.splitlines()[1:]] == [[str(first), "=1+1"]]
    assert len(load_model(tmp_path / "model-replaced-1.safetensors").catalogue.concepts()) == 3

    before = model.read_bytes()
    assert "is frozen" in cli("replay", things, "--model", model, "--save", model, "--out", tmp_path / "out.csv").stderr
    assert model.read_bytes() == before
    with (tmp_path / "out.csv").open() as file:
        assert {row["class_name"] for row in csv.DictReader(file)} == {"'=1+1", "unknown"}


def examples_of(things, kind):
    rows = [row.split(",") for row in (things / "episodes.csv").read_text().splitlines()]
    return [(things / picture, things / sound) for picture, sound, label in rows if label == kind]


def test_a_new_model_is_taught_from_files(things, tmp_path):
    model, discs, squares = tmp_path / "model", examples_of(things, "disc"), examples_of(things, "square")
    assert "from 2 episodes" in cli("teach", model, "=1+1", *discs[0], *discs[1], "--config", "scene").stdout
    cli("teach", model, "é漢", *squares[0])
    cli("teach", model, "é漢", squares[1][1])
    robot = Perception.load(model)
    assert robot.concepts() == [(0, "=1+1", 2), (1, "é漢", 2)]
    fresh = [signals(things, examples[2][0].stem) for examples in (discs, squares)]
    assert [robot.perceive(**each).class_name for each in fresh] == ["=1+1", "é漢"]
    assert list(tmp_path.iterdir()) == [model]

    cli("teach", model, "é漢", *discs[1])
    assert Perception.load(model).concepts() == [(0, "=1+1", 1), (1, "é漢", 3)]
    assert "merged" in cli("name", model, "=1+1", "é漢").stdout
    assert len(Perception.load(tmp_path / "model-replaced-1.safetensors").concepts()) == 2


@pytest.mark.parametrize("binder", ["gated", "gwr"])
def test_the_papers_binders_keep_a_taught_name_until_they_have_a_class_for_it(binder, things, tmp_path):
    model, disc = tmp_path / "model", examples_of(things, "disc")[0]
    Perception("scene", {"binder": binder, "gated.stages": [50, 50, 200]}).save(model)
    assert "no class for it yet" in cli("teach", model, "disc", *disc).stdout
    cli("replay", things, "--model", model, "--save", model)
    assert Perception.load(model).perceive(**signals(things, disc[0].stem)).class_name == "disc"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["model", "cup"], "teach MODEL NAME FILE..."),
        (["absent", "cup", "0.png"], "add --config"),
        (["absent", "cup", "0.png", "--config", "nothing"], "nothing"),
        (["0.wav", "cup", "0.png", "--config", "scene"], "is not a model"),
        (["model", "cup", "0.png", "absent.png"], "no file absent.png"),
        (["model", "cup", "0.png", "broken.png"], "broken.png"),
        (["model", "cup", "0.png", "model"], "does not end in"),
        (["model", "cup", "0.png", "arm.csv"], "arm.csv is for none of this model's senses"),
        (["model", "cup", "0.png", "silent.wav"], "audio found nothing"),
        (["model", "unknown", "0.png"], "choose another"),
        (["live", "\udcff"], "printable characters"),
        (["model/inside", "cup", "0.png", "--config", "scene"], "cannot write the file"),
    ],
)
def test_a_mistake_in_teaching_gets_one_line_and_changes_no_file(things, things_model, tmp_path, arguments, cause):
    for source, name in [(things_model, "model"), (things / "0.png", "0.png"), (things / "0.wav", "0.wav")]:
        shutil.copy(source, tmp_path / name)
    (tmp_path / "broken.png").write_text("no picture")
    (tmp_path / "arm.csv").write_text("time,elbow\n0,0\n1,1\n")
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000), 16000)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = cli("teach", *arguments, ok=False, cwd=tmp_path).stderr.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_other_senses_are_imagined_from_a_file(things, things_model, tmp_path):
    cli("imagine", things_model, "--from", things / "0.wav", "--out", tmp_path)
    imagined, true = (cv2.imread(path) for path in (tmp_path / "0_imagined_vision.png", things / "0.png"))
    assert imagined[16, 16] == pytest.approx(true[48, 48], abs=20)


def test_an_mcap_holds_percepts_and_reconstructions_with_their_schemas(lesson, taught, tmp_path):
    for _ in range(2):  # Our own file may be replaced.
        cli("replay", lesson(2), "--model", taught, "--frozen", "--out", tmp_path / "out.mcap")
    bag = Bag(tmp_path / "out.mcap")
    assert bag.counts == {"/percept": 2} | {f"/reconstruction/{name}": 2 for name in ("joints", "vision", "audio")}
    last = {topic: message for topic, _, message in bag.read(bag.types)}
    assert (last["/reconstruction/vision"].width, len(last["/reconstruction/joints"].joint_names)) == (32, 7)


@pytest.mark.parametrize("binder", ["concept", "gated", "gwr"])
def test_merging_and_forgetting_last(binder, things, tmp_path):
    robot = Perception("scene", {"binder": binder, "gated.stages": [50, 50, 200], "gated.gather": 60})
    robot.replay(things)
    found = [robot.perceive(**signals(things, index)).class_id for index in range(20)]
    first, second, third = list(dict.fromkeys(found))[:3]
    robot.merge(first, into=second)
    robot.forget(third)
    robot.save(tmp_path / "model")
    robot = Perception.load(tmp_path / "model")
    merged = robot.perceive(**signals(things, found.index(first)))
    assert (merged.class_id, first in merged.absorbed) == (second, True)
    assert robot.imagine(second, merged.parameters).keys() == {"vision", "audio"}
    assert not {first, third} & {each.id for each in robot.concepts()}
    assert robot.perceive(**signals(things, found.index(third))).class_id != third
    for index in range(20):
        assert robot.learn(**signals(things, index)).class_id != first
    robot.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count('class="card"') == len(robot.concepts())


def test_arrays_and_files_give_the_same_percepts(things, things_model):
    robot = Perception.load(things_model)
    from_files, given = robot.replay(things, learn=False)[0], signals(things, 0)
    as_int16 = (np.round(given["audio"][0] * 2**15).astype(np.int16), 16000)
    for each in (given, {"vision": given["vision"] / 255, "audio": as_int16}):
        assert robot.perceive(**each).parameters == pytest.approx(from_files.parameters, abs=0.02)


def test_what_is_imagined_is_perceived_as_itself(taught):
    robot = Perception.load(taught)
    for concept in robot.concepts():
        imagined = robot.imagine(concept.name)
        motion = imagined["joints"]
        assert robot.perceive(joints=(motion.positions, 1 / motion.times[1])).class_id == concept.id
        assert robot.perceive(vision=imagined["vision"]).class_id == concept.id


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"joints": np.zeros((50, 6))}, r"joints: expected positions of shape \(steps, 7\), not \(50, 6\)"),
        ({"vision": np.zeros((3, 40, 40))}, r"vision: expected pixels of shape \(height, width, 3\)"),
        ({"vision": np.full((40, 40), 200.0)}, "vision: expected float64 pixels from 0 to 1"),
        ({"audio": np.ones(800)}, r"audio: expected \(samples, rate\)"),
        ({"audio": (np.ones((2, 800)), 8000)}, r"audio: .* \(frames, channels\), not \(2, 800\)"),
        ({"audio": (np.full(800, np.nan), 8000)}, "audio: expected an array of finite numbers"),
        ({"smell": np.ones(3)}, "expected some of the senses joints, vision, audio, not smell"),
    ],
)
def test_a_wrong_signal_names_its_sense_and_the_shape_expected(given, message):
    with pytest.raises(UserError, match=message):
        Perception().learn(**given)


def test_the_panel_draws_names_as_text(taught):
    model = load_model(taught)
    features = model.binder.imagine(next(iter(model.catalogue.concepts())))

    def title(name):
        percept = Percept(0, 1, 0, name, 1, [], 0, 0, list(features), "", [])
        return draw_panel(model.senses, [percept], features, features)[:60].tobytes()

    assert len({title(name) for name in [*NAMES, "é字", "é", "2", "alert(1)", " "]}) == len(NAMES) + 5


@pytest.mark.parametrize(("example", "said"), [("from_arrays", "sounds green"), ("custom_sense", "like sandpaper")])
def test_an_example_runs(example, said, tmp_path):
    command = [sys.executable, ROOT / f"examples/{example}.py"]
    assert said in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout


def test_the_last_kind_in_a_sorted_folder_is_learned(things, tmp_path):
    rows = sorted((things / "episodes.csv").read_text().splitlines()[1:], key=lambda row: row.split(",")[2])
    chosen = [*rows[:10], *rows[27:37], *rows[-9:]]
    (tmp_path / "table.csv").write_text("\n".join(f"{things}/{row.replace(',', f',{things}/', 1)}" for row in chosen))
    robot = Perception("scene")
    robot.replay(tmp_path / "table.csv")
    assert sorted(concept.episodes for concept in robot.concepts()) == [9, 10, 10]
