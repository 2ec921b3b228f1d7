"""Runs an offline command in a fork of a process that has loaded its libraries, which saves seconds each time."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["multimodal_perception.api", "multimodal_perception.report.page", "librosa.filters"])


def forked(words, cwd):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = CONTEXT.Process(target=_main, args=[words, cwd, outputs], daemon=True)
        process.start()
        process.join(600)
        return SimpleNamespace(returncode=process.exitcode, **{each.name: each.read_text() for each in outputs})


def _main(words, cwd, outputs):
    from multimodal_perception.cli import main

    for number, output in enumerate(outputs, 1):
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), number)
    os.chdir(cwd)
    sys.argv = ["multimodal-perception", *words]
    main()
