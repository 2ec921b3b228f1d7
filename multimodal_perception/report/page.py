"""One self-contained HTML page of what a model has learned."""

import base64
import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np
import soundfile
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from multimodal_perception.binders import UNKNOWN, Observation
from multimodal_perception.errors import UserError
from multimodal_perception.evaluation.scores import Scores
from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.senses import AudioSense
from multimodal_perception.senses.drawing import COLOURS
from multimodal_perception.signals.samples import Array

_MOST_CARDS, _MOST_POINTS, _MOST_EXAMPLES = 100, 800, 4
_MOST_BYTES = 17_000_000  # Of pictures and sounds.
_SIDE = 160
_MARK = '<meta name="generator" content="multimodal-perception">'


def write_report(model: Model, path: Path, scores: Scores | None = None) -> None:
    if path.is_file() and path.stat().st_size and _MARK.encode() not in path.read_bytes()[:1000]:
        raise UserError(f"{path} exists and is not a report, so it will not be overwritten")
    shown = sorted(each for each, _ in Counter(model.catalogue.concepts()).most_common(_MOST_CARDS))
    remembered = [(model.catalogue.current(class_id), codes) for class_id, codes in model.binder.remembered()]
    for steps in (5, 3, 1)[len(shown) > 30 :]:
        media = _Media(model)
        cards = [_card(model, class_id, steps, media) for class_id in shown]
        examples = _examples(model, remembered, media)
        if sum(map(len, media.files)) < _MOST_BYTES:
            break
    with threadpool_limits(1):  # Threads gain little on so few points, and cost much when the cores are busy.
        points = _map(model, remembered)
    colours = {class_id: _colour(index) for index, class_id in enumerate(shown)}
    templates = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    page = jinja2.Environment(loader=templates, autoescape=True, trim_blocks=True, lstrip_blocks=True).get_template(
        "page.html"
    )
    html = page.render(
        model=model,
        mark=_MARK,
        cards=cards,
        examples=examples,
        files=list(media.files),
        colours=colours,
        map=points,
        growth=_growth(model),
        scores=scores,
    )
    with replacing(path) as partial:
        partial.write_text(html, "utf-8")


class _Media:
    """Pictures and sounds as data URLs. Each is kept once, and known by its number."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._views: dict[tuple[str, bytes], dict[str, int]] = {}
        self.files: dict[str, int] = {}

    def views(self, codes: Observation) -> dict[str, dict[str, int]]:
        return {name: self._view(name, codes[name]) for name in self._model.senses if name in codes}

    def _view(self, name: str, code: Array) -> dict[str, int]:
        codec = self._model.codecs[name]
        features = codec.decode(code)
        if (key := (name, features.tobytes())) not in self._views:
            picture = cv2.cvtColor(codec.sense.draw(features, _SIDE), cv2.COLOR_RGB2BGR)
            view = {
                "picture": self._add(
                    "image/webp", cv2.imencode(".webp", picture, [cv2.IMWRITE_WEBP_QUALITY, 80])[1].tobytes()
                )
            }
            if isinstance(codec.sense, AudioSense):
                sound = codec.sense.render(features)
                soundfile.write(file := io.BytesIO(), sound.samples, sound.rate, format="MP3")
                view["sound"] = self._add("audio/mpeg", file.getvalue())
            self._views[key] = view
        return self._views[key]

    def _add(self, kind: str, data: bytes) -> int:
        return self.files.setdefault(f"data:{kind};base64,{base64.b64encode(data).decode()}", len(self.files))


def _card(model: Model, class_id: int, steps: int, media: _Media) -> dict[str, Any]:
    points = model.binder.walk(class_id, steps).tolist() if steps > 1 else [[[]]]
    grid = [[media.views(model.binder.imagine(class_id, point)) for point in row] for row in points]
    return {
        "id": class_id,
        "name": model.catalogue.name_of(class_id),
        "count": model.catalogue.concepts()[class_id],
        "grid": grid,
    }


def _examples(model: Model, remembered: list[tuple[int, Observation]], media: _Media) -> list[dict[str, Any]]:
    """The latest whole episode of each of the commonest concepts, and what each of its senses alone imagines."""
    latest = {class_id: codes for class_id, codes in remembered if len(codes) > 1 and class_id != UNKNOWN}
    chosen = [each for each, _ in Counter(model.catalogue.concepts()).most_common() if each in latest][:_MOST_EXAMPLES]
    return [
        {
            "name": model.catalogue.name_of(class_id),
            "rows": {
                given: media.views({**model.binder.reconstruct({given: code}), given: code})
                for given, code in latest[class_id].items()
            },
        }
        for class_id in chosen
    ]


def _map(model: Model, remembered: list[tuple[int, Observation]]) -> dict[str, Any] | None:
    """t-SNE of the descriptors, with each sense given an equal say."""
    remembered = [each for each in remembered if each[0] != UNKNOWN]
    remembered = remembered[:: -(-len(remembered) // _MOST_POINTS) or 1]
    if len(remembered) < 4:
        return None
    tables = [_described(name, modality.describe, remembered) for name, modality in model.binder.modalities.items()]
    joined = np.hstack(tables) + np.random.default_rng(0).normal(0, 1e-6, (len(remembered), 1))
    compact = PCA(min(30, *joined.shape), random_state=0).fit_transform(joined)
    start = np.pad(compact, ((0, 0), (0, 1)))[:, :2] / compact.std() * 1e-4
    places = TSNE(perplexity=min(30, len(compact) / 4), init=start).fit_transform(compact)
    places = ((places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * (440, 260) + (20, 24)).round(1)
    ids = np.array([class_id for class_id, _ in remembered])
    labelled = (class_id for class_id, _ in Counter(ids.tolist()).most_common(20))
    return {
        "points": [(class_id, *place) for class_id, place in zip(ids.tolist(), places.tolist(), strict=True)],
        "labels": [(class_id, *np.median(places[ids == class_id], axis=0).tolist()) for class_id in labelled],
    }


def _described(name: str, describe: Callable[[Array], Array], remembered: list[tuple[int, Observation]]) -> Array:
    held = np.array([name in codes for _, codes in remembered])
    if not held.any():
        return np.empty((len(held), 0))
    rows = np.array([describe(codes[name]) for _, codes in remembered if name in codes])
    table = np.zeros((len(held), rows.shape[1]))
    table[held] = (rows - rows.mean(axis=0)) / (rows.var(axis=0).sum() ** 0.5 + 1e-9)
    return table


def _growth(model: Model) -> dict[str, Any]:
    history = [(0, 0), *model.history.points, (model.history.episodes, len(model.catalogue.concepts()))]
    episodes, most = (max(max(column), 1) for column in zip(*history, strict=True))
    path = "".join(f"H{44 + 420 * seen / episodes:.1f}V{262 - 244 * count / most:.1f}" for seen, count in history)
    return {"path": f"M44 262{path}", "episodes": episodes, "most": most}


def _colour(index: int) -> str:
    """Beyond the palette, hues a golden angle apart."""
    return f"rgb{COLOURS[index]}" if index < len(COLOURS) else f"hsl({index * 137.5 % 360:.0f} 55% 48%)"
