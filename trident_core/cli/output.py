"""What commands print. Results go to standard output, and all else to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box, progress, table
from rich.console import Console

from trident_core.metrics.tables import Table, markdown_table


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


def print_table(content: Table) -> None:
    """Markdown when piped, so that nothing is cut to a terminal's width."""
    if not sys.stdout.isatty():
        print(f"{content.title}\n\n{markdown_table(content.header, content.rows)}\n")
        return
    drawn = table.Table(
        *content.header, title=content.title, title_justify="left", box=box.SIMPLE_HEAD
    )
    for row in content.rows:
        drawn.add_row(*row)
    Console(markup=False).print(drawn)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """A bar on a terminal; in a log, a line for every 5,000 posts."""
    if not sys.stderr.isatty():

        def line(done: int, total: int | None = None) -> None:
            if done % 5_000 == 0:
                say(f"{title}: {done:,}" + (f" of {total:,}" if total else ""))

        yield line
        return
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)
