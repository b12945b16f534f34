"""From parsed arguments to what a command prints or writes."""

from __future__ import annotations

from argparse import Namespace
from typing import NamedTuple

from ..formats import writing
from . import homework_arguments
from .commands import Job
from .homework import Homework


class Result(NamedTuple):
    output: str | bytes
    notes: list[str]
    status: int


def run(arguments: Namespace) -> Result:
    job = (Homework if arguments.command in homework_arguments.EXAMPLES else Job)(arguments)
    output = getattr(job, arguments.command)()
    if job.output and output:
        writing.write(job.output, output)
    elif job.format == "text" and job.remark:
        return Result(f"{job.remark}\n{output}", [], job.status)
    return Result("" if job.output else output, [job.remark] if job.remark else [], job.status)
