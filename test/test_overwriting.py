"""Nothing is overwritten in silence."""

import shutil

import pytest
from support import World, cli, world_robot

from multimodal_perception import Perception, UserError
from multimodal_perception.models import ModelFolder, load_model
from multimodal_perception.recordings.percepts import percept_writer, read_verdicts
from multimodal_perception.signals.percept import Percept


def files(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def write_percept(path, class_id):
    with percept_writer(path) as write:
        write(Percept(0, 1, class_id, "cup", 1, [], 0, 0, ["vision"], "", []), dict)


def test_saving_onto_another_model_keeps_it_once_and_says_so(lesson, taught, tmp_path):
    shutil.copy(taught, tmp_path / "robot.safetensors")
    warnings = [cli("replay", lesson(2), "--save", "robot.safetensors", cwd=tmp_path).stderr for _ in range(2)]
    assert ("is kept as robot-replaced-1.safetensors" in warnings[0], warnings[1]) == (True, "")
    assert files(tmp_path) == ["robot-replaced-1.safetensors", "robot.safetensors"]
    assert (tmp_path / "robot-replaced-1.safetensors").read_bytes() == taught.read_bytes()
    assert (tmp_path / "robot-replaced-1.safetensors").stat().st_mode & 0o777 == 0o600
    assert load_model(tmp_path / "robot.safetensors").history.episodes == 2


def test_a_model_that_goes_on_replaces_itself(lesson, taught, tmp_path):
    model = shutil.copy(taught, tmp_path / "model")
    cli("replay", lesson(2), "--model", model, "--save", model)
    assert (files(tmp_path), load_model(model).history.episodes) == (["model"], 122)


def test_two_programs_that_share_a_file_lose_nothing(tmp_path, caplog):
    world, path = World(), tmp_path / "model"
    world_robot().save(path)
    for label, robot in enumerate([Perception.load(path), Perception.load(path)]):
        for _ in range(2):
            robot.teach(f"kind {label}", **world.thing(label))
            robot.save(path)
    assert [Perception.load(tmp_path / name).concepts() for name in files(tmp_path)] == [
        [(0, "kind 1", 2)],
        [(0, "kind 0", 2)],
    ]
    assert caplog.text.count("is kept as") == 1


def test_a_model_replaces_no_other_kind_of_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(UserError, match="is not a model"):
        world_robot().save(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_node_keeps_one_copy_of_an_unchanged_model(taught, tmp_path):
    folder, model = ModelFolder(tmp_path), load_model(taught)
    for _ in range(3):
        folder.save(model.snapshot(), "mine")
        folder.keep(model.snapshot())
    assert files(tmp_path) == ["mine.safetensors", "replaced-1.safetensors"]
    model.frozen = True
    folder.save(model.snapshot(), "mine")
    folder.close()
    assert (tmp_path / "mine-replaced-1.safetensors").read_bytes() == taught.read_bytes()


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".mcap"])
def test_percepts_replace_earlier_percepts(suffix, tmp_path):
    for class_id in (1, 2):
        write_percept(tmp_path / f"out{suffix}", class_id)
    assert [each.class_id for each in read_verdicts(tmp_path / f"out{suffix}")] == [2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", b"start,end,label\n0,1,cup\n"),
        ("annotated.csv", b"start,end,class_id,confidence,novelty,my notes\n"),
        ("excel.csv", "start,end".encode("utf-16")),
        ("log.jsonl", b'{"start": 0, "end": 1}\n'),
        ("list.jsonl", b"[1, 2]\n"),
        ("deep.jsonl", b"[" * 10**5),
        ("text.mcap", b"not a bag at all"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_percepts_replace_nothing_else(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match="not a file of percepts"):
        write_percept(tmp_path / name, 1)
    assert (files(tmp_path), (tmp_path / name).read_bytes()) == ([name], content)


def test_percepts_do_not_replace_a_recording(lesson, tmp_path):
    bag = shutil.copy(original := next(lesson(2).glob("*.mcap")), tmp_path / "bag.mcap")
    assert "not a file of percepts" in cli("replay", lesson(2), "--out", bag, ok=False).stderr
    assert bag.read_bytes() == original.read_bytes()
