import cv2
import numpy as np
import pytest
import soundfile
import torch
from support import cli, json_lines

from multimodal_perception.episodes import Episode
from multimodal_perception.errors import UserError
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.settings import TrainingSettings, load_config, override


def test_sound_is_encoded_chunk_by_chunk_as_it_is_whole():
    codec = Model(load_config("expectation")).codecs["audio"]
    levels = np.random.default_rng(0).random((10, 4, 80), np.float32)
    chunks = [codec.encode(chunk.ravel(), continues=index > 0) for index, chunk in enumerate(levels)]
    whole = codec.network.encode(torch.tensor(levels).view(1, 40, 80))[0][0]
    assert np.array(chunks) == pytest.approx(whole.numpy(), abs=1e-5)
    assert codec.encode(levels[0].ravel()) == pytest.approx(chunks[0])


def test_training_resumes_exactly_and_stops_early(tmp_path):
    config = override(load_config("expectation"), {"senses.vision.size": 16})
    examples = list(np.random.default_rng(0).integers(256, size=(12, 768), dtype=np.uint8))
    whole, first = Model(config), Model(config)
    epochs = list(whole.codecs["vision"].fit(examples, TrainingSettings(epochs=500, patience=3)))
    assert 4 < len(epochs) < 500
    list(first.codecs["vision"].fit(examples, TrainingSettings(epochs=2)))
    save_model(first, tmp_path / "model")
    resumed = load_model(tmp_path / "model").codecs["vision"]
    assert list(resumed.fit(examples, TrainingSettings(epochs=500, patience=3))) == epochs[2:]


def test_encoders_are_trained_on_files_and_a_bag_and_then_bind_frames(lesson, tmp_path):
    (tmp_path / "media").mkdir()
    for index in range(4):
        cv2.imwrite(str(tmp_path / f"media/{index}.PNG"), np.full((50, 70, 3), 60 * index, np.uint8))
        soundfile.write(tmp_path / f"media/{index}.wav", 0.1 * np.sin(np.arange(22050) * (index + 1) / 9), 22050)
    output = cli("train", "media", lesson(2), "--save", "model", "--set", "training.epochs=6", cwd=tmp_path).stdout
    for sense in ("vision", "audio"):
        losses = [float(line.split()[-1]) for line in output.splitlines() if line.startswith(f"{sense}: epoch")]
        assert len(losses) == 6
        assert losses[-1] < losses[0]
    cli("replay", lesson(2), "--model", "model", "--save", "model", "--out", "frames.jsonl", cwd=tmp_path)
    frames = json_lines(tmp_path / "frames.jsonl")
    assert np.diff([frame["start"] for frame in frames]) == pytest.approx(0.05)
    assert len({frame["class_id"] for frame in frames}) > 3
    neuron = frames[len(frames) // 2]["class_id"]
    cli("imagine", "model", neuron, "--play", 3, "--out", ".", cwd=tmp_path)
    assert cv2.imread(str(tmp_path / f"concept_{neuron}_vision-0001.png")).shape == (128, 128, 3)
    assert len(soundfile.read(tmp_path / f"concept_{neuron}_audio-0000.wav")[0]) == 3 * 800
    assert "meaningless" in cli("train", "media", "--model", "model", "--save", "model", ok=False, cwd=tmp_path).stderr


@pytest.mark.parametrize("binder", ["concept", "gated", "gwr"])
def test_a_pretrained_encoder_serves_every_binder_and_decodes_by_exemplars(tiny, binder, tmp_path):
    small = {"binder": binder, "senses.vision.size": 28, "senses.audio.steps": 20, "gated.stages": [50, 50, 50]}
    model, random = Model(override(load_config("natural"), tiny | small)), np.random.default_rng(0)
    kinds = [{name: random.random(sense.size) for name, sense in model.senses.items()} for _ in range(2)]
    episodes = [
        Episode(
            3 * at, 3 * at + 1, {name: random.normal(x, 0.02).astype(np.float32) for name, x in kinds[at % 2].items()}
        )
        for at in range(40)
    ]
    for episode in episodes:
        model.learn(episode)
    model.binder.finish()
    save_model(model, tmp_path / "model")
    model = load_model(tmp_path / "model")
    for kind, episode in zip(kinds, episodes, strict=False):
        imagined = model.reconstruct(Episode(0, 1, {"audio": episode.features["audio"]}))
        assert model.codecs["vision"].decode(imagined["vision"]) == pytest.approx(kind["vision"], abs=0.15)


def test_an_encoder_that_cannot_be_had_names_the_fix(tiny, tmp_path):
    with pytest.raises(UserError, match="hf download"):
        Model(override(load_config("natural"), tiny | {"senses.vision.encoder": str(tmp_path)}))
    with pytest.raises(UserError, match="is a whisper model"):
        Model(override(load_config("natural"), tiny | {"senses.vision.encoder": tiny["senses.audio.encoder"]}))
