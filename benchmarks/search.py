"""Times the Gamma-GWR against faiss on one thread, and the `expectation` preset against real time."""

import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.common import arguments, table
from benchmarks.expectation import encoders, mnist_features, sound_codes, spoken
from benchmarks.pipeline import bag
from multimodal_perception import pipeline
from multimodal_perception.binders import Modality
from multimodal_perception.binders.gwr import GwrBinder
from multimodal_perception.models import Model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.settings import GwrSettings

_SIZES, _QUERIES = (5_400, 50_000), 500


def latents(data: Path, model: Model, part: str) -> Iterator[dict[str, np.ndarray]]:
    """Spoken digits, frame by frame. Each time round, a word is shown with another picture."""
    words = [sound_codes(model.codecs["audio"], path) for path in spoken(data, part)]
    pictures, random = datasets.mnist(data, part)[0], np.random.default_rng(0)
    for index in count():
        seen = model.codecs["vision"].encode(mnist_features(pictures[index]))
        yield from ({"vision": seen, "audio": code} for code in words[random.integers(len(words))])


def timed(seconds: list[float], function: Callable[..., Any], *given: Any) -> Any:
    began = time.perf_counter()
    result = function(*given)
    seconds.append(time.perf_counter() - began)
    return result


def race(binder: GwrBinder, frames: list[dict[str, np.ndarray]]) -> list[str]:
    """Each search is timed between learning steps. faiss gets the same vectors, and its upkeep is not timed."""
    network, roots = binder.network, np.sqrt(binder.network.alphas)[:, None]
    used = int(binder.space.mask(binder.modalities).sum())

    def flat(vectors: np.ndarray) -> np.ndarray:
        return (vectors[..., :used] * roots).reshape(len(vectors), -1).astype(np.float32)

    def fresh_index() -> Any:
        index = faiss.IndexFlatL2(len(roots) * used)
        index.add(flat(network.neurons.get(network.neurons.ids).swapaxes(0, 1)))
        return index

    ours, theirs, steps, queries, winner = [], [], [], [], None
    for frame in frames:
        x = binder.space.join(frame)
        queries.append(network.query(x, winner))
        timed(ours, network.match, queries[-1])
        winner = network.learn(x, winner)
    for frame in frames:
        timed(steps, binder.learn, frame)
    index = fresh_index()
    found = [timed(theirs, index.search, flat(query[None]), 2)[0][0] for query in queries]
    np.testing.assert_allclose([network.match(query)[1::2] for query in queries], found, rtol=1e-4)
    search, peer, step = (1000 * np.mean(each) for each in (ours, theirs, steps))
    return [f"{search:.3f}", f"{peer:.3f}", f"{peer / search:.1f}", f"{step:.3f}", f"{step / peer:.2f}"]


def main() -> None:
    given = arguments(__doc__, seeds=1).parse_args()
    model, rows, random = encoders(given.data, given.out, "digits"), [], np.random.default_rng(0)
    threadpool_limits(1)
    familiar = list(islice(latents(given.data, model, "test"), _QUERIES))
    # Far more neurons than these data require: one for each frame.
    growing = GwrSettings(insertion=1, habituated=2, max_neurons=max(_SIZES), expectation=False)
    modalities = {name: Modality(codec.size) for name, codec in model.codecs.items()}
    grown, stream = GwrBinder(modalities, growing, 0), latents(given.data, model, "train")
    grown.classes.regroup = lambda seed: []  # Only the neurons are wanted.
    for size in _SIZES:
        while len(grown.network.neurons) < size:
            grown.learn(next(stream))
        novel = [grown.space.split(random.normal(0, 1, grown.space.width)) for _ in familiar]
        for name, frames in [("unseen words", familiar), ("noise", novel)]:
            binder = GwrBinder(modalities, GwrSettings(max_neurons=size + 100, expectation=False), 0)
            binder.restore(grown.state())
            megabytes = sum(array.nbytes for array in binder.state().values()) / 1e6
            rows.append([size, name, *race(binder, frames), f"{megabytes:.0f}"])
    table(
        ["Neurons", "Input", "Search, ms", "faiss, ms", "faiss / search", "Step, ms", "Step / faiss", "State, MB"], rows
    )

    lesson, model, began = (
        Bag(bag(given.data, given.out, "train", 10, 0)),
        encoders(given.data, given.out, "animals"),
        time.perf_counter(),
    )
    frames = sum(1 for _ in pipeline.replay(lesson, model))
    print(f"The expectation preset, learning from a bag: {frames / (time.perf_counter() - began):.0f} frames a second")


if __name__ == "__main__":
    main()
