"""A progress bar for long searches, on a terminal or in a notebook."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE = 1.0  # Seconds before it shows.
WIDTH = 30


@contextmanager
def progress(doing: str, steps: int) -> Iterator[Callable[[float], None]]:
    """Gives a function that moves the bar on by so many steps. The bar is wiped at the end."""
    in_notebook = "ipykernel" in sys.modules
    stream = sys.stdout if in_notebook else sys.stderr  # A notebook paints its error stream red.
    watched, due, done, line = in_notebook or (stream and stream.isatty()), time.monotonic() + PATIENCE, 0.0, ""

    def advance(by: float) -> None:
        nonlocal due, done, line
        done = min(1.0, done + by / steps)
        if watched and time.monotonic() >= due:
            due, line = time.monotonic() + 0.1, f"{doing} [{'#' * int(WIDTH * done):.<{WIDTH}}] {done:4.0%}"
            print(f"\r{line}", end="", file=stream, flush=True)

    try:
        yield advance
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=stream, flush=True)
