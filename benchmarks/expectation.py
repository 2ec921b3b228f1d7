"""Reruns the experiments of the expectation-learning paper, on animals and on spoken digits with MNIST."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import librosa
import numpy as np
import torch
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import recall_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks import datasets
from benchmarks.common import arguments, spread, table
from multimodal_perception.binders import Modality
from multimodal_perception.binders.gwr import GwrBinder
from multimodal_perception.encoders.recurrent import CLIP, RATE, SoundAutoencoder
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.models.model import modality_of
from multimodal_perception.recordings.examples import picture_examples, sound_examples
from multimodal_perception.recordings.media import read_picture, read_sound
from multimodal_perception.senses.audio.spectra import absolute_level, analysis
from multimodal_perception.settings import GwrSettings, TrainingSettings, load_config, override
from multimodal_perception.signals.samples import Array

SENSES = ("vision", "audio")
EXPERIMENTS = ("Half the data", "All, without expectation", "All, with expectation")
_FRAMES = 10  # Of each pair's sound, from scratch. A pretrained code is one frame.
_PASSES, _PASSES_OF_ONE_FRAME = 2, 10  # The paper takes 50.
_EPOCHS = {"digits": {"vision": 10, "audio": 10}, "animals": {"vision": 15, "audio": 8}}


@dataclass
class Task:
    """A clip is the codes of its frames. Test clips are of one sense."""

    modalities: dict[str, Modality]
    train: list[tuple[dict[str, Array], str]]
    test: dict[str, list[tuple[Array, str]]]


def encoders(data: Path, out: Path, name: str) -> Model:
    """The `expectation` preset, trained on the training part. It is kept for the next run."""
    path = out / f"{name}.safetensors"
    if not path.exists():
        model = Model(override(load_config("expectation"), {"senses.vision.size": 32 if name == "digits" else 128}))
        if name == "digits":
            pictures = [
                np.round(255 * mnist_features(each)).astype(np.uint8)
                for each in datasets.mnist(data, "train")[0][:5000]
            ]
            sounds = spoken(data, test=False)
        else:
            photos, sounds = (datasets.animal_files(data, kind, 0)[0] for kind in ("images", "audio"))
            pictures = picture_examples(photos, model.config, "vision", model.senses["vision"])
        examples = {"vision": pictures, "audio": sound_examples(sounds, model.config, "audio", RATE, CLIP)}
        for sense, epochs in _EPOCHS[name].items():
            *_, last = model.codecs[sense].fit(examples[sense], TrainingSettings(epochs=epochs))
            print(f"{name}, {sense}: {len(examples[sense])} examples, {last}", flush=True)
        save_model(model, path)
    return load_model(path)


def spoken(data: Path, test: bool) -> list[Path]:
    return [path for path in sorted((data / "fsdd").glob("*.wav")) if (int(path.stem.split("_")[2]) < 10) == test]


def mnist_features(picture: Array) -> Array:
    return np.repeat(cv2.resize(picture, (32, 32)).ravel(), 3)


def sound_codes(codec: SoundAutoencoder, path: Path, loudest: int | None = None) -> Array:
    """A code for each 50 ms, or only for the loudest stretch of so many."""
    sound = read_sound(path)
    samples = np.pad(librosa.resample(sound.samples, orig_sr=sound.rate, target_sr=RATE), 800)
    power = analysis(RATE, codec.sense.settings).mel_power(samples)
    codes = codec.network.encode(torch.tensor(absolute_level(power))[None])[0][0].numpy()
    length = min(loudest or len(codes), len(codes))
    start = np.convolve(power.sum(axis=1)[::4][: len(codes)] ** 0.5, np.ones(length), "valid").argmax()
    return codes[start : start + length]


def digits_task(data: Path, model: Model) -> Task:
    def clips(part: str) -> list[tuple[dict[str, Array], str]]:
        pictures, labels = datasets.mnist(data, part)
        unused = {str(digit): iter(pictures[labels == digit]) for digit in range(10)}
        return [
            ({"vision": model.codecs["vision"].encode(mnist_features(next(unused[path.name[0]])))[None],
              "audio": sound_codes(model.codecs["audio"], path, _FRAMES)}, path.name[0])
            for path in spoken(data, part == "test")[:: 1 if part == "test" else 3]
        ]  # fmt: skip

    test = clips("test")
    modalities = {name: modality_of(codec) for name, codec in model.codecs.items()}
    return Task(modalities, clips("train"), {name: [(clip[name], label) for clip, label in test] for name in SENSES})


def animals_task(data: Path, codes: dict[Path, Array], modalities: dict[str, Modality], seed: int) -> Task:
    (pictures, new_pictures), (sounds, new_sounds) = (
        datasets.animal_files(data, kind, 0) for kind in ("images", "audio")
    )
    train = [
        ({"vision": codes[a], "audio": codes[b]}, a.parent.name)
        for a, b in datasets.paired_by_class(pictures, sounds, seed)
    ]
    test = {
        name: [(codes[file], file.parent.name) for file in files]
        for name, files in zip(SENSES, (new_pictures, new_sounds), strict=True)
    }
    return Task(modalities, train, test)


def teach(binder: GwrBinder, clips: Sequence[tuple[dict[str, Array], str]]) -> None:
    for clip, _ in [*clips] * (_PASSES if len(clips[0][0]["audio"]) > 1 else _PASSES_OF_ONE_FRAME):
        binder.follow(None)
        for sound in clip["audio"]:
            binder.learn({"vision": clip["vision"][0], "audio": sound})


def protocol(task: Task, seed: int) -> dict[tuple[str, str], float]:
    """Section 5: perceive one sense, classify the absent one that the network gives for it, and vote over frames."""
    torch.set_num_threads(1)
    classifiers = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for name in SENSES:
            rows, labels = zip(*((code, label) for clip, label in task.train for code in clip[name]), strict=True)
            classifier = make_pipeline(StandardScaler(), MLPClassifier((128,), max_iter=60, random_state=seed))
            classifiers[name] = classifier.fit(np.array(rows), labels)
    clips = [task.train[index] for index in np.random.default_rng(seed).permutation(len(task.train))]
    prior = GwrBinder(task.modalities, GwrSettings(expectation=False), seed)
    teach(prior, clips[: len(clips) // 2])
    results = {}
    for experiment, expectation in zip(EXPERIMENTS, (None, False, True), strict=True):
        binder = GwrBinder(task.modalities, GwrSettings(expectation=bool(expectation)), seed)
        binder.restore(prior.state())
        if expectation is not None:
            teach(binder, clips[len(clips) // 2 :])
        results |= {(key, experiment): value for key, value in measure(binder, task, classifiers).items()}
    return results


def measure(binder: GwrBinder, task: Task, classifiers: dict) -> dict[str, float]:
    neurons = list(binder.concepts())
    weights = [binder.imagine(neuron) for neuron in neurons]
    named = {
        name: dict(zip(neurons, classifiers[name].predict([w[name] for w in weights]), strict=True)) for name in SENSES
    }
    results = {
        "Neurons": float(len(neurons)),
        "Label overlap": np.mean([named["vision"][n] == named["audio"][n] for n in neurons]),
    }
    for given, absent in (SENSES, SENSES[::-1]):
        guesses = []
        for codes, _ in task.test[given]:
            binder.follow(None)
            votes: Counter = Counter()
            for code in np.resize(codes, (max(len(codes), len(task.train[0][0]["audio"])), codes.shape[1])):
                votes[named[absent][binder.perceive({given: code}).class_id]] += 1
                binder.follow({given: code})
            guesses.append(votes.most_common(1)[0][0])
        truth = [label for _, label in task.test[given]]
        recalls = recall_score(truth, guesses, average=None)
        results[f"From {given}"] = recalls.mean()
        results |= {f"From {given}: {label}": recall for label, recall in zip(sorted(set(truth)), recalls, strict=True)}
    return results


def report(name: str, runs: list[dict[tuple[str, str], float]]) -> None:
    keys = sorted(dict.fromkeys(key for key, _ in runs[0]), key=lambda key: ":" in key)
    table(
        [name, *EXPERIMENTS], [[key, *(spread(run[key, each] for run in runs) for each in EXPERIMENTS)] for key in keys]
    )


def intelligibility(data: Path, model: Model) -> None:
    """An SVM that knows only real recordings, on test takes before and after the autoencoder and Griffin-Lim."""
    sense, codec = datasets.SENSES["audio"], model.codecs["audio"]
    describe, train, test = sense.describe, spoken(data, False), spoken(data, True)
    judge = SVC(C=10).fit([describe(datasets.word_features(path)) for path in train], [path.name[0] for path in train])
    sounds = (codec.render(list(sound_codes(codec, path)))[0] for path in test)
    remade = [describe(sense.whole(replace(s, samples=0.5 * s.samples / np.abs(s.samples).max()))) for s in sounds]
    truth, real = [path.name[0] for path in test], [describe(datasets.word_features(path)) for path in test]
    table(
        ["Spoken digits", "Recognised"],
        [["Real", f"{judge.score(real, truth):.3f}"], ["Remade", f"{judge.score(remade, truth):.3f}"]],
    )


def main() -> None:
    parser = arguments(__doc__, seeds=5)
    parser.add_argument("--only", nargs="*", default=["pretrained", "digits", "animals"])
    given = parser.parse_args()
    data, out, parallel, seeds = given.data, given.out, Parallel(given.jobs), range(given.seeds)
    files = sorted((data / "animals").glob("*/*/*"))
    if "pretrained" in given.only:
        codes = {file: code[None] for file, code in datasets.pretrained_codes(files, out).items()}
        sizes = {"audio": Modality(codes[files[0]].size), "vision": Modality(codes[files[-1]].size)}
        report(
            "Animals, pretrained",
            parallel(delayed(protocol)(animals_task(data, codes, sizes, seed), seed) for seed in seeds),
        )
    if "digits" in given.only:
        model = encoders(data, out, "digits")
        intelligibility(data, model)
        report("Digits, from scratch", parallel(map(partial(delayed(protocol), digits_task(data, model)), seeds[:3])))
    if "animals" in given.only:
        model = encoders(data, out, "animals")
        vision, audio = (model.codecs[name] for name in SENSES)
        codes = {
            file: sound_codes(audio, file, _FRAMES)
            if "audio" in file.parts[-3:]
            else vision.encode(vision.sense.whole(read_picture(file)))[None]
            for file in files
        }
        modalities = {name: modality_of(codec) for name, codec in model.codecs.items()}
        report(
            "Animals, from scratch",
            parallel(delayed(protocol)(animals_task(data, codes, modalities, seed), seed) for seed in seeds[:3]),
        )


if __name__ == "__main__":
    main()
