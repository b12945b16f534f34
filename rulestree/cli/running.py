"""From parsed arguments to what a command prints or writes."""

from __future__ import annotations

from argparse import Namespace
from typing import NamedTuple

from ..formats import writing
from .commands import Job
from .homework import Homework
from .lecturers import Lecturers

JOBS: dict[str, type[Job]] = {"gains": Homework, "check": Homework, "exercise": Lecturers, "mark": Lecturers}


class Result(NamedTuple):
    output: str | bytes
    notes: list[str]
    status: int


def run(arguments: Namespace) -> Result:
    job = JOBS.get(arguments.command, Job)(arguments)
    output = getattr(job, arguments.command)()
    if job.output and output:
        writing.write(job.output, output)
    elif job.format == "text" and job.remark:
        return Result(f"{job.remark}\n{output}", [], job.status)
    return Result("" if job.output else output, [job.remark] if job.remark else [], job.status)
