"""The commands for students and teachers."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable
from pathlib import Path

from ..checking.check import check
from ..files.delimited import decoded
from ..files.read import Source
from ..teaching.gain_table import gain_table
from ..tree import learn
from .commands import Job

TEST = re.compile(r"(.+?)\s*(?:=\s*|(?=[<>]))(.*)")


class Homework(Job):
    def where(self) -> dict[Hashable, list[str | None]]:
        path: dict[Hashable, list[str | None]] = {}
        for text in self.given["where"] or []:
            if not (test := TEST.fullmatch(text)):
                raise ValueError(f"--where takes tests like Outlook=Rainy or 'Temp<=23.75', not {text!r}")
            path.setdefault(self.columns.name(test[1]), []).append(None if test[2] in ("", "?") else test[2])
        return path

    def gains(self) -> str | bytes:
        df, target, options = self.training()
        style = {name: self.given[name] for name in ("full", "blank", "decimals")}
        if not self.given["all"]:
            return self.shown(gain_table(df, target, self.where(), **style, **options))
        if self.given["where"]:
            raise ValueError("--all shows every node, so it takes no --where")
        return self.shown(learn(df, target, **options).working(**style))

    def check(self) -> str | bytes:
        df, target, options = self.training()
        path = self.given["answers"]
        if Path(path).suffix.lower() == ".json":
            try:
                options["tree"] = json.loads(decoded(Path(path).read_bytes(), self.given["encoding"]))
            except ValueError as error:
                raise ValueError(f"{path} is not a nested dict in JSON: {error}") from None
        else:
            options["table"] = Source(
                path, self.given["encoding"], header=True
            ).texts()  # As text, to keep trailing zeros.
        verdicts = check(
            df, target, self.where(), best=self.given["best"] and self.columns.name(self.given["best"]), **options
        )
        self.status = 0 if verdicts.ok else 1
        return self.shown(verdicts)
