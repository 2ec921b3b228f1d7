"""From a file to a model."""

from collections.abc import Callable
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.models.file import Snapshot
from multimodal_perception.models.model import Model
from multimodal_perception.settings import Config, check_compatible, validate


def load_model(path: Path, adjust: Callable[[Config], Config] = lambda saved: saved) -> Model:
    """Open a model. Its settings can be adjusted, as long as they give the same features to the same binder."""
    snapshot = Snapshot.read(path)
    saved = validate({"descriptors": False} | snapshot.content["config"], str(path))  # Format 1 had none.
    check_compatible(saved, config := adjust(saved), str(path))
    model = Model(config.model_copy(update={"seed": saved.seed, "descriptors": saved.descriptors}))
    try:
        if snapshot.format == 1:
            from multimodal_perception.models.migration import restore_format_1

            restore_format_1(model, snapshot.state, snapshot.content["names"])
        else:
            model.restore(snapshot.state)
            for class_id in snapshot.content.get("vouched", ()):
                model.binder.vouch(class_id)
            model.checksum = snapshot.checksum
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError):
        raise UserError(f"{path} is damaged: its arrays do not fit its settings") from None
    return model
