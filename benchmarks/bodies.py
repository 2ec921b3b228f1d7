"""The concept binder on other bodies and things: real grasps, a babbling arm, and goods that are taught by name."""

from itertools import product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeCV
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

from benchmarks import datasets
from benchmarks.cases import Figures, Trial
from multimodal_perception import Perception
from multimodal_perception.binders import Modality
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array, Picture, stretch
from multimodal_perception.simulation.arm import Arm
from multimodal_perception.simulation.eye import Eye
from multimodal_perception.simulation.stage import BOARD_CENTRE

_FINGERS, _TAXELS, _GRASP_RATE = 9, 60, 10
_NO_SCENE = {"senses.vision": None, "senses.audio": None}


def grasps(trial: Trial) -> Figures:
    """Nine objects and an empty hand. The set's own notes call its eleventh, the full can, unreliable."""
    files = sorted((trial.data / "icub_grasps").glob("*_[0-9]*.txt"))
    kinds = sorted({file.stem.rpartition("_")[0] for file in files} - {"full_coke"})
    signals, labels = [], np.repeat(np.arange(len(kinds)), 20)
    for kind, take in product(kinds, range(1, 21)):
        values = np.array((trial.data / f"icub_grasps/{kind}_{take}.txt").read_text().split()[1:], float)
        rows = values[: len(values) - len(values) % (_FINGERS + 5 + _TAXELS)].reshape(-1, _FINGERS + 5 + _TAXELS)
        signals.append(
            {"hand": (np.radians(rows[:, :_FINGERS]), _GRASP_RATE), "touch": (rows[:, -_TAXELS:], _GRASP_RATE)}
        )
    takes = trial.random.permuted(np.arange(len(labels)).reshape(len(kinds), 20), axis=1)
    lesson, test = trial.random.permutation(takes[:, :15].ravel()), takes[:, 15:].ravel()
    hand, touch = {"kind": "joints", "names": [f"j{at}" for at in range(_FINGERS)]}, {"kind": "vector", "size": _TAXELS}
    robot = Perception("scene", _NO_SCENE | {"senses.hand": hand, "senses.touch": touch, "seed": trial.seed})
    for at in lesson:
        robot.learn(**signals[at])
    found = [robot.perceive(**signals[at]).class_id for at in test]
    courses = np.array([np.hstack([stretch(x - x[0], 16).ravel() for x, _ in each.values()]) for each in signals])
    ends = np.array([np.append(np.degrees(each["hand"][0][-1]), each["touch"][0][-1]) for each in signals])
    tables = [courses, ends, *(StandardScaler().fit_transform(table) for table in (courses, ends))]
    peers = [KMeans(len(kinds), n_init=10, random_state=trial.seed).fit(x[lesson]).predict(x[test]) for x in tables]
    return {
        "ARI, real grasps": adjusted_rand_score(labels[test], found),
        "Concepts, of 10 grasps": len(robot.concepts()),
        "The same for k-means, the best of four inputs": max(adjusted_rand_score(labels[test], x) for x in peers),
    }


def babbling(trial: Trial) -> Figures:
    """The hand goes to random places before the eye. The error is in the posture, as a share of its variance."""
    arm, count = Arm(), 700
    eye, places = Eye(arm), BOARD_CENTRE + trial.random.uniform((0, -0.08, -0.08), (0.08, 0.08, 0.08), (count, 3))
    postures = np.array([arm.settle(place) for place in places])
    pictures = [eye.look(posture, None) for posture in postures]
    robot = Perception("scene", {"senses.audio": None, "senses.arm": {"kind": "vector", "size": 7}, "seed": trial.seed})
    for picture, posture in zip(pictures[:500], postures, strict=False):
        robot.learn(vision=picture, arm=posture)

    def error(guesses: Array) -> float:
        return np.square(guesses - postures[500:]).mean(axis=0).sum() / postures.var(axis=0).sum()

    sense = robot._model.senses["vision"]
    pixels = np.array([sense.whole(Picture(0, picture)) for picture in pictures])
    inputs = pixels, np.array([sense.describe(each) for each in pixels])
    peers = {"ten nearest neighbours": KNeighborsRegressor(10), "ridge regression": RidgeCV(np.logspace(-5, 3, 17))}
    ours = np.array([robot.reconstruct(vision=picture)["arm"].positions[-1] for picture in pictures[500:]])
    return {"Babbling: error from the eye to the joints": error(ours), "Its concepts": len(robot.concepts())} | {
        f"The same for {name}": min(error(peer.fit(x[:500], postures[:500]).predict(x[500:])) for x in inputs)
        for name, peer in peers.items()
    }


def grocery(trial: Trial) -> Figures:
    """81 products, through the `natural` preset's encoder. "Unknown" counts as wrong."""
    train, test = (sorted((trial.data / "grocery" / part).rglob("*.jpg")) for part in ("train", "test"))
    train, test = (train[::2], train[1::2]) if trial.tuning else (train, test)
    codes, figures = datasets.pretrained_codes([*train, *test], trial.out), {}
    products = sorted({file.parent.name for file in train})
    truth, size = np.array([products.index(file.parent.name) for file in test]), len(codes[train[0]])
    for shots in (1, 5):
        binder = ConceptBinder({"vision": Modality(size), "audio": Modality(1)}, ConceptSettings(), trial.seed)
        ids, means = [], []
        for name in products:
            files = trial.random.permutation(np.array([file for file in train if file.parent.name == name]))[:shots]
            class_id = -1
            for file in files:
                class_id = binder.teach({"vision": codes[file]}, class_id)[0]
            ids.append(class_id)
            means.append(np.mean([codes[file] for file in files], axis=0))
        found = [binder.perceive({"vision": codes[file]}).class_id for file in test]
        products_of = np.array([codes[file] for file in test]) @ np.array(means).T
        lengths = np.linalg.norm(means, axis=1)
        peers = (products_of / lengths).argmax(axis=1), (2 * products_of - lengths**2).argmax(axis=1)
        figures[f"Groceries named right, from {shots} taught"] = np.mean(found == np.array(ids)[truth])
        figures[f"The same for the nearest mean of {shots}"] = max(np.mean(each == truth) for each in peers)
    return figures
