"""Pictures of what a model imagines."""

from collections import Counter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.senses import Sense
from multimodal_perception.signals.samples import Array

_COLUMNS, _MOST = 12, 60


def draw_gallery(model: Model, path: Path) -> None:
    concepts = dict(sorted(Counter(model.catalogue.concepts()).most_common(_MOST)))
    columns, bands = max(min(len(concepts), _COLUMNS), 1), max(-(-len(concepts) // _COLUMNS), 1)
    figure = Figure(figsize=(1.25 * columns + 0.4, 1.3 * len(model.senses) * bands + 0.4), layout="constrained")
    grid = figure.add_gridspec(bands * len(model.senses), columns)
    for index, (concept, count) in enumerate(concepts.items()):
        band, column = divmod(index, columns)
        imagined = model.imagine([concept])
        for row, (name, sense) in enumerate(model.senses.items()):
            axes = figure.add_subplot(grid[band * len(model.senses) + row, column], xticks=[], yticks=[])
            if name in imagined:
                _draw(axes, sense, model.codecs[name].decode(imagined[name]))
            if row == 0:
                axes.set_title(f"{model.catalogue.name_of(concept)}\n{count} episodes", fontsize=9, parse_math=False)
            if column == 0:
                axes.set_ylabel(name)
    _save(figure, path)


def draw_walk(model: Model, class_id: int, steps: int, path: Path) -> None:
    """A concept's manifold: its first parameter runs across, and its second down."""
    points = model.binder.walk(class_id, steps)
    rows, columns = points.shape[:2]
    imagined = [model.binder.imagine(class_id, point.tolist()) for row in points for point in row]
    figure = Figure(figsize=((0.6 * columns + 0.5) * len(imagined[0]), 0.6 * rows + 0.5))
    for name, panel in zip(imagined[0], figure.subfigures(1, len(imagined[0]), squeeze=False).flat, strict=True):
        panel.suptitle(name)
        grid = panel.subplots(rows, columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
        panel.subplots_adjust(0.03, 0.03, 0.97, 1 - 0.4 / figure.get_figheight(), 0.05, 0.05)
        for axes, each in zip(grid.flat, imagined, strict=True):
            _draw(axes, model.senses[name], model.codecs[name].decode(each[name]))
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=100)


def _draw(axes: Axes, sense: Sense, features: Array) -> None:
    axes.imshow(sense.draw(features, 160), aspect="auto")
