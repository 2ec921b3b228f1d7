"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import logging
import sys

import typer

from multimodal_perception.cli import checking, demo, inspection, lessons, live, offline, teaching, training
from multimodal_perception.errors import UserError

app = typer.Typer(
    help="A robot learns concepts from its joints, camera and microphone, with no labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    lessons.simulate,
    offline.replay,
    live.run,
    checking.check,
    lessons.evaluate,
    inspection.report,
    inspection.imagine,
    inspection.locate,
    teaching.concepts,
    teaching.teach,
    teaching.name,
    teaching.merge,
    teaching.forget,
    teaching.freeze,
    training.train,
):
    app.command()(command)


def main() -> None:
    # Searching torch's objects for garbage, as they load and as Python ends, takes a quarter of a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="warning: %(message)s")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except UserError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.strerror}: {error.filename}" if error.filename else f"error: {error}")
