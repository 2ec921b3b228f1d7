"""Two other ways to learn the room lesson, on the same encoders. Both are given the true cuts, and the true boxes to
choose from; each setting is the best on the exam itself. That all flatters them."""

import re
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import transformers
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.room_lessons import Plan, encoded
from multimodal_perception.encoders.pretrained import SoundEmbedding
from multimodal_perception.encoders.runtime import Network
from multimodal_perception.evaluation.room import iou
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import load_config
from multimodal_perception.signals.samples import SECOND, Array, Sound
from multimodal_perception.simulation.room import label_of
from multimodal_perception.simulation.room.camera import Camera
from multimodal_perception.simulation.room.microphone import Microphone

CONFIG, RATE = load_config("room"), 16_000
COUNTS = (18, 36, 72)  # Of clusters. The first is the true number of things.


def peer_figures(data: Path, out: Path, lesson: Plan, exams: dict[str, Plan]) -> dict[str, float]:
    threadpool_limits(1)
    plans = {"lesson": lesson, **exams}
    filmed = {key: _filmed(data, plan) for key, plan in plans.items()}
    things = {key: _things(encoded(data, out, plan)) for key, plan in plans.items()}
    figures = {"Whole frames and sentences": _wholes(filmed), "Transcript": _transcribed(filmed, things, lesson.speech)}
    measures = ("ARI by sight", "a sentence leads to its thing")
    return {f"{peer}: {name}": x for peer, each in figures.items() for name, x in zip(measures, each, strict=True)}


def _wholes(filmed: dict[str, list]) -> tuple[float, float]:
    """k-means on both senses; and kernel regression from a sentence to its frame, which picks the likest true box."""
    eye = Network("WholePicture", CONFIG.senses["vision"].encoder, int8=True)
    ear = SoundEmbedding(sense := build_senses(CONFIG)["audio"])

    def seen(pictures: list[Array], size: tuple[int, int] = (168, 126)) -> Array:
        return normalize([eye(cv2.resize(each, size, interpolation=cv2.INTER_AREA)) for each in pictures])

    def heard(rows: list) -> Array:
        return np.array([ear.encode(sense.whole(Sound(0, samples, RATE))) for _, _, samples in rows])

    frames, sentences = seen([row[1] for row in filmed["lesson"]]), heard(filmed["lesson"])
    both = np.hstack([(each - each.mean(axis=0)) / each.var(axis=0).sum() ** 0.5 for each in (frames, sentences)])
    named, still = ([row for row in filmed[key] if row[0].box] for key in ("held", "still"))
    exam, aris = seen([row[1] for row in named]), []
    for count in COUNTS:
        classes = KMeans(count, n_init=3, random_state=0).fit_predict(both)
        centres = normalize([frames[classes == each].mean(axis=0) for each in range(count)])
        aris.append(adjusted_rand_score([row[0].label for row in named], (exam @ centres.T).argmax(axis=1)))

    crops = [seen([_crop(frame, box) for box in _boxes(label)], (84, 84)) for label, frame, _ in still]
    asked, leads = heard(still), []
    for ridge in (0.03, 0.3, 3):
        regression = KernelRidge(alpha=ridge, kernel="rbf", gamma=0.5 / sentences.var(axis=0).sum())
        expected = regression.fit(sentences, frames - frames.mean(axis=0)).predict(asked)
        leads.append(np.mean([(each @ wanted).argmax() == 0 for each, wanted in zip(crops, expected, strict=True)]))
    return max(aris), max(leads)


def _transcribed(filmed: dict[str, list], things: dict[str, list], speech: str) -> tuple[float, float]:
    """k-means on our own attended things; each cluster goes with the transcript's words by a log-likelihood ratio."""
    name, _, revision = CONFIG.senses["audio"].encoder.partition("@")
    transformers.logging.set_verbosity_error()
    processor = transformers.WhisperProcessor.from_pretrained(name, revision=revision)
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(name, revision=revision)

    def words(samples: Array) -> set[str]:
        mels = processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
        tokens = whisper.generate(mels, language={"grid": "en", "arabic": "ar"}[speech], max_new_tokens=24)
        return set(re.findall(r"[^\W\d]+|\d", processor.decode(tokens[0], skip_special_tokens=True).lower()))

    said = {key: [words(samples) for _, _, samples in filmed[key]] for key in ("lesson", "still")}
    totals, aris, leads = Counter(word for each in said["lesson"] for word in each), [], []
    for count in COUNTS:
        clusters = KMeans(count, n_init=3, random_state=0).fit([parts.codes[0] for parts in things["lesson"]])
        pairs = Counter((at, word) for at, each in zip(clusters.labels_, said["lesson"], strict=True) for word in each)
        shares = np.bincount(clusters.labels_) / len(clusters.labels_)
        weights = [Counter() for _ in range(count)]
        for (at, word), together in pairs.items():
            expected = shares[at] * totals[word]
            weights[at][word] = (together * np.log(together / expected) - together + expected) * (together > expected)

        named = [(row[0].label, parts) for row, parts in zip(filmed["held"], things["held"], strict=True) if row[0].box]
        found = clusters.predict([parts.codes[0] for _, parts in named])
        by_word = [str(weights[at].most_common(1)[:1] and weights[at].most_common(1)[0][0]) for at in found]
        aris += [adjusted_rand_score([label for label, _ in named], classes) for classes in (found, by_word)]
        hits = []
        for (label, _, _), parts, sentence in zip(filmed["still"], things["still"], said["still"], strict=True):
            if label.box:
                own = [np.argmax([iou((*each,), box) for each in parts.places]) for box in _boxes(label)]
                fits = np.array(
                    [sum(weights[at][word] for word in sentence) for at in clusters.predict(parts.codes[own].tolist())]
                )
                hits.append((fits[0] == fits.max()) / (fits == fits.max()).sum())
        leads.append(np.mean(hits))
    return max(aris), max(leads)


def _filmed(data: Path, plan: Plan) -> list[tuple]:
    """Each sentence's label, middle frame and samples."""
    camera, microphone, rows = Camera(plan.seed), Microphone(plan.seed), []
    for showing in plan.showings(data):
        label, sounds = label_of(showing), list(microphone.record(showing))
        frame = min(camera.film(showing), key=lambda each: abs(each.stamp / SECOND - (label.start + label.end) / 2))
        first, last = (max(round((time - sounds[0].stamp / SECOND) * RATE), 0) for time in (label.start, label.end))
        rows.append((label, frame.pixels, np.concatenate([each.samples for each in sounds])[first:last]))
    return rows


def _things(lesson) -> list:
    """The things of the episode nearest to each sentence."""
    seen = [
        (sum(time), each["vision"])
        for time, each in zip(lesson.times, lesson.situations, strict=True)
        if "vision" in each
    ]
    return [min(seen, key=lambda each: abs(each[0] - label.start - label.end))[1] for label in lesson.labels]


def _boxes(label) -> list:
    """The named thing's comes first."""
    return [label.box, *(each.box for each in label.others)]


def _crop(frame: Array, box: tuple[float, ...]) -> Array:
    left, top, right, bottom = (np.array(box) * (frame.shape[1::-1] * 2)).astype(int)
    return frame[top : bottom + 1, left : right + 1]
