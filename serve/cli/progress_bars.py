"""A progress bar for each catalogue, with its rate and the time left."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from harvest.job import Progress


class _Rate(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(f"{task.speed:,.0f}/s" if task.speed else "", style="progress.data.speed")


class _Bar(Progress):
    def __init__(self, display: bars.Progress, name: str) -> None:
        self._display = display
        self._name = self._label = name
        self._task = display.add_task(name, total=None)

    def step(self, name: str, total: int | None = None) -> None:
        self._label = f"{self._name}: {name}"
        self._display.remove_task(self._task)
        self._task = self._display.add_task(self._label, total=total)

    def advance(self, done: int, total: int | None = None) -> None:
        self._display.update(self._task, advance=done, total=total, description=self._label)

    def waiting(self, seconds: float) -> None:
        self._display.update(self._task, description=f"{self._label} (waiting {seconds:.0f} s)")


@contextmanager
def progress_bars() -> Iterator[Callable[[str], Progress]]:
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        _Rate(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    ) as display:
        yield lambda name: _Bar(display, name)
