"""Running a command in a terminal: one-line errors, progress, closed pipes, and consoles that are not UTF-8."""

from __future__ import annotations

import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from .arguments import for_the_shell, parser

PLAIN = str.maketrans({"├": "|", "└": "`", "│": "|", "─": "-", "→": "->", "×": "x", "²": "^2", "√": "sqrt"})


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    arguments = parser().parse_args(argv)
    try:
        with warnings.catch_warnings(record=True) as caught, progress(arguments.command):
            warnings.simplefilter("default", UserWarning)
            from .commands import Job  # Only now is pandas imported; and the checker only if it is needed.

            if not hasattr(Job, arguments.command):
                from .course import CourseJob as Job
            job = Job(arguments)
            output = job.run()
        notes = filter(None, [job.remark, *(str(warning.message) for warning in caught)])
        for note in dict.fromkeys(notes):
            say(sys.stderr, f"rulestree: {for_the_shell(note)}\n")
        say(sys.stdout, output)
        return job.status
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        message = str(error) if isinstance(error, ValueError | TypeError | KeyError | ImportError) else repr(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        say(sys.stderr, f"rulestree: error: {for_the_shell(message)}\n")
        return 2


def say(stream: TextIO, output: str | bytes) -> None:
    """Text is for reading, and is fitted to the console's encoding. Bytes are data, and go out as they are."""
    if not hasattr(stream, "buffer"):  # A notebook's stream takes only text.
        stream.write(output if isinstance(output, str) else output.decode(errors="replace"))
        return
    if isinstance(output, str):
        unicode = "utf" in stream.encoding.lower()
        output = (output if unicode else output.translate(PLAIN)).encode(stream.encoding, "backslashreplace")
    try:
        rest = memoryview(output)
        while rest:  # Unbuffered, a write may take only a part; the next one then raises the reason.
            rest = rest[stream.buffer.write(rest) or 0 :]
        stream.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Or Python fails again as it exits.
        if not isinstance(error, BrokenPipeError):
            raise


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """On a terminal, after a second: a line that shows the work going on, and for how long."""
    done, start = threading.Event(), time.monotonic()

    def show() -> None:
        line = ""
        while not done.wait(1):
            line = f"rulestree {doing}: working, {time.monotonic() - start:.0f} s"
            say(sys.stderr, f"\r{line}")
        if line:
            say(sys.stderr, f"\r{' ' * len(line)}\r")

    is_shown = sys.stderr.isatty() and doing != "app"  # A server only waits.
    thread = threading.Thread(target=show if is_shown else None, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
