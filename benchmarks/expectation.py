"""Reruns the experiments of the expectation-learning paper, on animals and on spoken digits with MNIST."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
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
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.common import arguments, seeds_of, spread, table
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
from multimodal_perception.simulation.material import has_take

SENSES = ("vision", "audio")
EXPERIMENTS = ("Half the data", "All, without expectation", "All, with expectation")
_FRAMES = 10  # Of each pair's sound, from scratch. A pretrained code is one frame.
_CLIPS = 120  # Of spoken digits, to learn from.
_EPOCHS = {"digits": {"vision": 10, "audio": 10}, "animals": {"vision": 15, "audio": 8}}


@dataclass(frozen=True)
class Conditions:
    """`held` is for how many frames the sound's echo runs; at 0 every echo is the identity."""

    held: int = 0
    incongruent: float = 0.0
    passes: int = 2
    max_age: int = 600


# Each step removes one more reason why expectation might have no effect.
STEPS = {
    "An identity echo, congruent frames, 2 passes": Conditions(),
    "The autoencoders' echo": Conditions(1),
    "From a settled GRU state": Conditions(3),
    "30% of frames incongruent": Conditions(3, 0.3),
    "50 passes, and edges go at age 50": Conditions(3, 0.3, 50, 50),
}


@dataclass
class Task:
    """A clip is the codes of its frames. Test clips are of one sense. `labelled` ones teach the judging classifiers."""

    modalities: dict[str, Modality]
    train: list[tuple[dict[str, Array], str]]
    test: dict[str, list[tuple[Array, str]]]
    labelled: list[tuple[dict[str, Array], str]]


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
            sounds = spoken(data, "train")
        else:
            photos, sounds = (datasets.animal_files(data, kind, 0)[0] for kind in ("images", "audio"))
            pictures = picture_examples(photos, model.config, "vision", model.senses["vision"])
        examples = {"vision": pictures, "audio": sound_examples(sounds, model.config, "audio", RATE, CLIP)}
        for sense, epochs in _EPOCHS[name].items():
            *_, last = model.codecs[sense].fit(examples[sense], TrainingSettings(epochs=epochs))
            print(f"{name}, {sense}: {len(examples[sense])} examples, {last}", flush=True)
        save_model(model, path)
    return load_model(path)


def spoken(data: Path, part: str) -> list[Path]:
    return [path for path in sorted((data / "fsdd").glob("*.wav")) if has_take(part, int(path.stem.split("_")[2]))]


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


def digits_task(data: Path, model: Model, validation: bool, seed: int) -> Task:
    def clips(part: str, count: int) -> list[tuple[dict[str, Array], str]]:
        (pictures, labels), random = datasets.mnist(data, part), np.random.default_rng(seed)
        words = spoken(data, part)
        return [
            ({"vision": model.codecs["vision"].encode(mnist_features(pictures[at]))[None],
              "audio": sound_codes(model.codecs["audio"], path, _FRAMES)}, path.name[0])
            for path in (words[at] for at in random.permutation(len(words))[:count])
            for at in [random.choice(np.flatnonzero(labels == int(path.name[0])))]
        ]  # fmt: skip

    learned, scored = datasets.PARTS[validation]
    train, test = clips(learned, 800), clips(scored, 600)
    modalities = {name: modality_of(codec) for name, codec in model.codecs.items()}
    by_sense = {name: [(clip[name], label) for clip, label in test] for name in SENSES}
    return Task(modalities, train[:_CLIPS], by_sense, train)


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
    return Task(modalities, train, test, train)


def teach(binder: GwrBinder, task: Task, half: int, step: Conditions) -> None:
    """Half of the clips, frame by frame. An incongruent frame shows a picture of another class."""
    random, clips = np.random.default_rng([binder.seed, half]), task.train[half::2]

    def picture(clip: dict[str, Array], label: str) -> Array:
        if random.random() >= step.incongruent:
            return clip["vision"][0]
        others = [other for other, its in task.train if its != label]
        return others[random.integers(len(others))]["vision"][0]

    films = [[{"vision": picture(clip, label), "audio": sound} for sound in clip["audio"]] for clip, label in clips]
    for frames in films * step.passes:
        binder.follow(None)
        for frame in frames:
            binder.learn(frame)


def judges(task: Task, seed: int) -> dict:
    classifiers = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for name in SENSES:
            rows, labels = zip(*((code, label) for clip, label in task.labelled for code in clip[name]), strict=True)
            classifier = make_pipeline(StandardScaler(), MLPClassifier((128,), max_iter=60, random_state=seed))
            classifiers[name] = classifier.fit(np.array(rows), labels)
    return classifiers


def protocol(task: Task, steps: Sequence[Conditions], seed: int) -> list[dict[tuple[str, str], float]]:
    """Section 5: perceive one sense, classify the absent one that the network gives for it, and vote over frames."""
    threadpool_limits(1)
    classifiers, results = judges(task, seed), []
    for step in steps:
        modalities = {name: Modality(each.size) for name, each in task.modalities.items()}
        if step.held:
            audio = task.modalities["audio"]
            modalities = task.modalities | {"audio": replace(audio, echo=partial(audio.echo, held=step.held))}
        figures = {}
        prior = GwrBinder(modalities, GwrSettings(expectation=False, max_age=step.max_age), seed)
        teach(prior, task, 0, step)
        for experiment, expectation in zip(EXPERIMENTS, (None, False, True), strict=True):
            binder = GwrBinder(modalities, GwrSettings(expectation=bool(expectation), max_age=step.max_age), seed)
            binder.restore(prior.state())
            if expectation is not None:
                teach(binder, task, 1, step)
            figures |= {(key, experiment): value for key, value in measure(binder, task, classifiers).items()}
        results.append(figures)
    return results


def measure(binder: GwrBinder, task: Task, classifiers: dict) -> dict[str, float]:
    neurons = binder.network.neurons.ids
    weights = [binder.weights(neuron) for neuron in neurons]
    named = {
        name: dict(zip(neurons, classifiers[name].predict([w[name] for w in weights]), strict=True)) for name in SENSES
    }
    results = {
        "Neurons": float(len(neurons)),
        "Wrong pairs": np.mean([named["vision"][n] != named["audio"][n] for n in neurons]),
    }
    for given, absent in (SENSES, SENSES[::-1]):
        guesses = []
        for codes, _ in task.test[given]:
            binder.follow(None)
            votes: Counter = Counter()
            for code in np.resize(codes, (max(len(codes), len(task.train[0][0]["audio"])), codes.shape[1])):
                votes[named[absent][binder.winner({given: code})]] += 1
                binder.follow({given: code})
            guesses.append(votes.most_common(1)[0][0])
        truth = [label for _, label in task.test[given]]
        results[f"From {given}"] = recall_score(truth, guesses, average="macro")
    return results


def report(names: Iterable[str], runs: list[list[dict[tuple[str, str], float]]]) -> None:
    """`runs` are by seed, and then by step."""
    for name, seeds in zip(names, zip(*runs, strict=True), strict=True):
        rows = [
            [
                key,
                *(spread(run[key, each] for run in seeds) for each in EXPERIMENTS),
                spread(run[key, EXPERIMENTS[2]] - run[key, EXPERIMENTS[1]] for run in seeds),
            ]
            for key in dict.fromkeys(key for key, _ in seeds[0])
        ]
        table([name, *EXPERIMENTS, "The gain"], rows)


def intelligibility(data: Path, model: Model) -> None:
    """An SVM that knows only real recordings, on test takes before and after the autoencoder and Griffin-Lim."""
    sense, codec = datasets.SENSES["audio"], model.codecs["audio"]
    describe, train, test = sense.describe, spoken(data, "train"), spoken(data, "test")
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
    data, out, parallel, seeds = given.data, given.out, Parallel(given.jobs), seeds_of(given)
    files = sorted((data / "animals").glob("*/*/*"))
    if "pretrained" in given.only:
        codes = {file: code[None] for file, code in datasets.pretrained_codes(files, out).items()}
        sizes = {"audio": Modality(codes[files[0]].size), "vision": Modality(codes[files[-1]].size)}
        tasks, steps = {seed: animals_task(data, codes, sizes, seed) for seed in seeds}, [Conditions(0, 0.3, 50, 50)]
        report(["Animals, pretrained"], parallel(delayed(protocol)(tasks[seed], steps, seed) for seed in seeds))
    if "digits" in given.only:
        model = encoders(data, out, "digits")
        intelligibility(data, model)
        tasks = {seed: digits_task(data, model, given.validation, seed) for seed in seeds}
        report(STEPS, parallel(delayed(protocol)(tasks[seed], [*STEPS.values()], seed) for seed in seeds))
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
        tasks, steps = {seed: animals_task(data, codes, modalities, seed) for seed in seeds}, [Conditions(3, 0.3)]
        report(["Animals, from scratch"], parallel(delayed(protocol)(tasks[seed], steps, seed) for seed in seeds))


if __name__ == "__main__":
    main()
