"""What the commands show. Names and paths come from users, so nothing here is read as markup."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from multimodal_perception.signals.percept import UNKNOWN, Percept

if TYPE_CHECKING:
    from multimodal_perception.senses.health import Finding

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    errors = Console(stderr=True)
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


def describe(percept: Percept) -> str:
    return (
        f"{percept.start:9.1f} s  {percept.class_name:12}  confidence {percept.confidence:.2f}  "
        f"novelty {percept.novelty:.2f}  surprise {percept.surprise:.2f}  {'+'.join(percept.observed)}"
    )


@contextmanager
def live_status() -> Iterator[Callable[[Percept], None]]:
    """A line for each percept and, in a terminal, a running summary below them."""
    seen, spinner = Counter[str](), Spinner("dots", Text("waiting for the first episode; Ctrl-C ends and saves"))

    def show(percept: Percept) -> None:
        console.print(describe(percept))
        seen[percept.class_name] += 1
        commonest = ", ".join(f"{name} {count}" for name, count in seen.most_common(5))
        spinner.update(text=Text(f"{seen.total()} percepts: {commonest}", no_wrap=True, overflow="ellipsis"))

    with Live(spinner, console=console, refresh_per_second=4, transient=True, auto_refresh=console.is_terminal):
        yield show


def show_confusion(labels: list[str], concepts: list[int], confusion: list[list[int]]) -> None:
    table = Table("label \\ concept", box=None)
    for concept in concepts:
        table.add_column("unknown" if concept == UNKNOWN else str(concept), justify="right")
    for label, row in zip(labels, confusion, strict=True):
        table.add_row(repr(label)[1:-1], *(str(count or ".") for count in row))
    # A table squeezed to the terminal's width would cut its figures short.
    Console(markup=False, highlight=False, emoji=False, width=100 + 12 * len(concepts)).print(table)


def show_topics(topics: dict[str, str]) -> None:
    """With their types."""
    if topics:
        console.print("topics:")
    for topic, kind in sorted(topics.items()):
        console.print(f"  {topic:{max(map(len, topics))}}  {kind}")


def show_findings(findings: "Sequence[Finding]") -> None:
    for each in findings:
        console.print(f"{each.sense}: {'FAULT' if each.faults else 'ok'}")
        if each.messages:
            console.print(f"  {each.topic}  {each.type}  {each.messages} messages")
        if each.size:
            console.print(
                f"  {each.rate:g} Hz, {each.size}, {each.units}; clock offset {each.offset:+.2f} s; {each.gaps} gaps"
            )
        for fault in each.faults:
            console.print(f"  ! {fault}")
