"""Other methods, on the descriptors that the concept binder uses. Each is told the true number of classes if it asks.

A peer maps (training descriptors by sense, test descriptors by sense, seed, setting) to its classes for the test data,
from all senses together. Its setting is the best of a small grid on a part of the training data.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from artlib import FusionART, FuzzyART
from river import cluster
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from multimodal_perception.signals.samples import Array

Tables = dict[str, Array]
CLASSES = 10


def standardised(train: Tables, test: Tables, dimensions: int | None = None) -> tuple[Tables, Tables]:
    """Each sense centred, with a total variance of one, and if asked reduced."""
    maps = {name: PCA(dimensions, random_state=0).fit(rows) for name, rows in train.items()}
    return tuple(
        {name: maps[name].transform(rows) / maps[name].explained_variance_.sum() ** 0.5 for name, rows in part.items()}
        for part in (train, test)
    )


def joined(tables: Tables) -> Array:
    return np.hstack(list(tables.values()))


def kmeans(train: Tables, test: Tables, seed: int, dimensions: int) -> Array:
    train, test = standardised(train, test, dimensions)
    return KMeans(CLASSES, n_init=10, random_state=seed).fit(joined(train)).predict(joined(test))


def svm_per_sense(train: Tables, test: Tables, labels: Array) -> dict[str, Array]:
    train, test = standardised(train, test)
    scores = {name: SVC(C=10).fit(train[name], labels).decision_function(test[name]) for name in train}
    return {"all": SVC(C=10).fit(joined(train), labels).predict(joined(test))} | {
        name: each.argmax(axis=1) for name, each in scores.items()
    }


def spectral_labels(train: Tables, seed: int, neighbours: int) -> Array:
    method = SpectralClustering(CLASSES, affinity="nearest_neighbors", n_neighbors=neighbours, random_state=seed)
    return method.fit_predict(joined(standardised(train, train)[0]))


def spectral(train: Tables, test: Tables, seed: int, neighbours: int) -> dict[str, Array]:
    return svm_per_sense(train, test, spectral_labels(train, seed, neighbours))


def online(make: Callable[[int, Any], Any]) -> Callable[..., Array]:
    def peer(train: Tables, test: Tables, seed: int, setting: Any) -> Array:
        train, test = standardised(train, test, 16)
        model = make(seed, setting)
        for row in joined(train):
            model.learn_one(dict(enumerate(row)))
        return np.array([model.predict_one(dict(enumerate(row))) for row in joined(test)])

    return peer


def fusion_art(train: Tables, test: Tables, seed: int, vigilance: float) -> Array:
    train, test = standardised(train, test, 8)
    low, high = joined(train).min(axis=0), joined(train).max(axis=0)

    def coded(tables: Tables) -> Array:
        parts = np.split(((joined(tables) - low) / (high - low)).clip(0, 1).astype(float), len(tables), axis=1)
        return np.hstack([np.hstack([part, 1 - part]) for part in parts])

    model = FusionART([FuzzyART(vigilance, 0.01, 0.5) for _ in train], [0.25, 0.25, 0.5], [16] * len(train))
    return model.fit(coded(train)).predict(coded(test))


PEERS: dict[str, tuple[Callable[..., Any], tuple]] = {
    "k-means": (kmeans, (8, 16, 64)),
    "Spectral clustering, SVM per sense": (spectral, (5, 10, 20, 40)),
    "River KMeans": (
        online(lambda seed, rate: cluster.KMeans(CLASSES, rate, sigma=0.02, seed=seed)),
        (0.1, 0.2, 0.3, 0.5),
    ),
    "River STREAMKMeans": (
        online(lambda seed, chunk: cluster.STREAMKMeans(chunk, CLASSES, halflife=0.2, sigma=0.02, seed=seed)),
        (10, 50, 100),
    ),
    "River DBSTREAM": (online(lambda _, radius: cluster.DBSTREAM(radius, fading_factor=0.001)), (1.2, 1.4, 1.6, 1.8)),
    "FusionART": (fusion_art, (0.5, 0.6, 0.65, 0.7, 0.8)),
}


def multivae(python: Path, train: Tables, test: Tables, model: str, seed: int) -> list[tuple[float, list[int]]]:
    """Its seconds of training and its classes at each checkpoint. It needs an environment of its own."""
    train, test = standardised(train, test, 64)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tables.npz")
        np.savez(
            file,
            **{
                f"{part}/{name}": rows
                for part, tables in [("train", train), ("test", test)]
                for name, rows in tables.items()
            },
        )
        command = [python, Path(__file__).with_name("multivae_peer.py"), file, model, str(seed)]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
