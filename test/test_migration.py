"""Models of format 1. Their files are never made again: if a test here fails, mend the migration."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
from support import ROOT, cli

from multimodal_perception.binders import BINDERS
from multimodal_perception.episodes import Episode
from multimodal_perception.models import ModelFolder, load_model, save_model
from multimodal_perception.nodes.learner import Learner

FIXTURES = ROOT / "test/fixtures/format_1"
EXPECTED = json.loads((FIXTURES / "percepts.json").read_text())


def episodes(expected=EXPECTED):
    return [Episode(0, 1, {name: np.array(x, np.float32) for name, x in each.items()}) for each in expected["episodes"]]


def format_of(path):
    with safetensors.safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["multimodal_perception"])["format"]


@pytest.mark.parametrize("binder", BINDERS)
def test_episodes_keep_their_classes_and_the_papers_binders_their_whole_percepts(binder):
    model = load_model(FIXTURES / f"{binder}.safetensors")
    for episode, then in zip(episodes(), EXPECTED[binder], strict=True):
        now = model.perceive(episode)
        assert (now.class_id, now.class_name) == (then["class_id"], then["class_name"])
        for field in ("confidence", "parameters", "novelty", "surprise") if binder != "concept" else ():
            assert getattr(now, field) == pytest.approx(then[field], abs=2e-3)


def test_ids_remembered_episodes_and_history_stay():
    model, old = (load(FIXTURES / "concept.safetensors") for load in (load_model, safetensors.numpy.load_file))
    ids, remembered, _ = zip(*model.binder.remembered(), strict=True)
    assert list(ids) == old["binder/memory/labels"].tolist()
    for name in model.senses:
        assert np.array_equal([each[name] for each in remembered], old[f"binder/memory/rows/features/{name}"])
    assert (model.history.episodes, model.history.points) == (40, [(10, 1), (20, 3)])
    assert (model.catalogue.find("first"), model.catalogue.find(0)) == (3, 1)
    assert model.teach("second", episodes()[0]).class_id == old["binder/identities/next"]


@pytest.mark.parametrize("binder", BINDERS)
def test_it_goes_on_learning_and_is_saved_as_format_2_beside_the_original(binder, tmp_path):
    model = load_model(path := shutil.copy(original := FIXTURES / f"{binder}.safetensors", tmp_path / "model"))
    first = model.catalogue.find("first")
    for episode in episodes():
        model.learn(episode)
    save_model(model, path)
    model = load_model(path)
    assert (format_of(path), model.history.episodes, model.catalogue.find("first")) == (2, 45, first)
    assert (tmp_path / "model-replaced-1.safetensors").read_bytes() == original.read_bytes()


def test_a_command_that_only_reads_leaves_the_file_alone(tmp_path):
    path = shutil.copy(FIXTURES / "concept.safetensors", tmp_path / "model")
    assert "first" in cli("concepts", path).stdout
    assert (format_of(path), list(tmp_path.iterdir())) == (1, [path])


def test_a_node_keeps_the_autosave_that_it_migrates(tmp_path):
    autosave, faults = shutil.copy(FIXTURES / "concept.safetensors", tmp_path / "autosave.safetensors"), []
    for name in ("cup", "mug"):
        learner = Learner(load_model(autosave).config, ModelFolder(tmp_path), faults.append)
        learner.submit(lambda learner=learner, name=name: learner.name(1, name))
        learner.close()
    formats = {path.stem: format_of(path) for path in tmp_path.glob("*.safetensors")}
    assert (formats, faults) == ({"autosave": 2, "autosave-replaced-1": 1}, [])


@pytest.mark.parametrize("binder", ["concept", "gwr"])
def test_what_a_person_named_merged_and_forgot_stays(binder):
    """Its names were given to concepts, to episodes and to merged concepts, and one name to two concepts."""
    expected = json.loads((FIXTURES / "edited.json").read_text())
    model, then = load_model(FIXTURES / f"edited_{binder}.safetensors"), expected[binder]
    catalogue = model.catalogue
    assert sorted([each, catalogue.name_of(each), n] for each, n in catalogue.concepts().items()) == then["concepts"]
    assert [[gone, catalogue.current(gone)] for gone, _ in then["merges"]] == then["merges"]
    assert [model.perceive(episode).class_id for episode in episodes(expected)] == then["classes"]
