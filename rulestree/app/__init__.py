"""The page: paste a table, see its tree and its working, and check your own. It needs the extra `app`.

Each request brings the whole form, and the server keeps nothing. What was typed reaches the library only as a stream,
or as `working=`, and so is never taken for a path.
"""

from __future__ import annotations

import io
import logging
import re
import tempfile
import threading
import webbrowser
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import flask
from waitress.server import create_server

from ..checker.check import check
from ..core.keywords import KEYWORDS
from ..core.messages import already_warned
from ..core.options import is_classroom
from ..cross_validation import evaluate
from ..loading import catalogue, load_dataset
from ..reports import report
from ..tables.column_kinds import column_kinds
from ..tables.read import read_table
from ..tree import learn

MOST_BYTES, MOST_ROWS, MOST_COLUMNS, LONGEST_WORKING = 5_000_000, 50_000, 100, 20_000
LIGHT = 10_000  # Characters of table and working. A request with more waits its turn among the heavy ones...
PATIENCE = 20  # ...for up to this many seconds.
EXAMPLE = {
    "bundled": "play_tennis",
    "working": """Entropy(S) = -(9/14)log2(9/14) - (5/14)log2(5/14) = 0.940
Entropy(High) = -(3/7)log2(3/7) - (4/7)log2(4/14) = 1.557
Entropy(Normal) = -(6/7)log2(6/7) - (1/7)log2(1/7) = 0.592
Gain(S, Humidity) = 0.940 - (7/14)*1.557 - (7/14)*0.592 = -0.135""",
}
ADVICE = {  # What the page says in place of a clause that names one of the library's options.
    "header": "Say what the first row holds, under Reading options.",
    "header_line": "Delete one of the two lines of headings.",
    "separator": "Or choose the separator, under Reading options.",
    "decimal": "Choose the decimal mark, under Reading options.",
    "dayfirst": "Choose the order of dates, under Reading options.",
    "categorical": "Or name the column under Reading options, to take it as it is written.",
    "features": "To use it, switch it on, under its name.",
    "working": "No line states a figure. Write lines like Gain(Wind) = 0.940 - 0.892 = 0.048.",
    "ignore": "Switch the column off, under its name.",
    "algorithm": "For the full tree, choose ID3.",
    "task": "To predict classes, set the target's column to categories.",
}
USED = ("predictor", "on", "categories")  # Of what a column was taken for, or was set to.
OPTION = re.compile(rf"\b({'|'.join([*ADVICE, *KEYWORDS])})=")


def in_the_pages_words(message: str) -> str:
    """A message of the library's, with the page's own advice from the clause on that names a Python option."""
    message = message.removeprefix("the open file: ")
    option = OPTION.search(message)
    if not option:
        return message if message.endswith((".", "?")) else f"{message}."
    before = re.sub(r"(?s)(.*)(?:[.;] |, or ).*", r"\1", message[: option.start()])
    return f"{before.rstrip('?')}. {ADVICE.get(option[1], '')}".lstrip(". ").rstrip()


class Page:
    """One filled form, and what is worked out from it for the template."""

    def __init__(self, form: Mapping[str, str]) -> None:
        self.form = {"table": "", "working": "", "view": "check", "algorithm": "auto"}
        self.form |= {unquote(name): value for name, value in form.items()}  # A column's name may hold any character.
        self.shown: dict[str, Any] = {}
        self.errors: dict[str, str] = {}  # By the box that caused each: "table", or "result".

    @contextmanager
    def blaming(self, box: str) -> Iterator[None]:
        """Put any error beside this box. None is logged, since it may quote what was typed."""
        try:
            yield
        except (ValueError, TypeError, ImportError) as error:
            self.errors[box] = in_the_pages_words(str(error))
        except Exception as error:
            self.errors[box] = f"This could not be worked out, through a fault in rulestree ({type(error).__name__})."

    def fill_box(self, dropped: bytes | None) -> None:
        """Put a dropped file or a bundled table into the paste box, if it is text."""
        text = self.form["table"] if dropped is None else dropped.decode("utf-8-sig", "surrogateescape")
        if self.form.get("bundled"):
            bundled = load_dataset(self.form["bundled"])
            text, self.form["target"] = bundled.to_csv(index=False), bundled.attrs["target"]
        if re.search("[\0-\x08\udc80-\udcff]", text):  # This keeps out workbooks, which can unpack to any size.
            raise ValueError("This is not UTF-8 text. Open it in its own program, copy the cells, and paste them here")
        self.form["table"] = text

    def read(self) -> None:
        """Read the table, and settle its target and the options for learning."""
        form = self.form
        if not 0 < len(form["table"].strip().splitlines()) - 1 <= MOST_ROWS:
            raise ValueError(f"Paste a table: the names of its columns, and below them up to {MOST_ROWS:,} rows")
        reading: dict[str, Any] = {name: form[name] for name in ("separator", "decimal") if form.get(name)}
        reading |= {name: form[name] == "yes" for name in ("header", "dayfirst") if form.get(name)}
        as_written = [name.strip() for name in form.get("categorical", "").split(",") if name.strip()]
        self.df = df = read_table(io.StringIO(form["table"]), categorical=as_written, **reading)
        if not 2 <= df.shape[1] <= MOST_COLUMNS:
            raise ValueError(f"The page takes from 2 to {MOST_COLUMNS} columns, and this was read as {df.shape[1]}")
        if form.get("target") not in df.columns:
            form["target"] = df.columns[-1]
        if "PlayTennis" not in df.columns and form["working"].splitlines() == EXAMPLE["working"].splitlines():
            form["working"] = ""  # The example's working is about another table.
        self.shown["df"] = df  # From here on, the choices stay on the page even if one of them is refused.

        self.shown["kinds"] = kinds = column_kinds(df, form["target"], categorical=as_written)
        uses = {name: form.get(f"use.{name}", "") for name in df.columns if name != form["target"]}
        categories = [name for name in uses if uses[name] == "categories"]
        self.options: dict[str, Any] = {"algorithm": form["algorithm"], "categorical": [*categories, *as_written]}
        if any(uses.values()):
            self.options["features"] = [name for name in uses if (uses[name] or kinds["role"][name]) in USED]
        if form.get(f"use.{form['target']}") == "categories":
            self.options["task"] = "classification"
        self.shown["has_costs"] = kinds["kind"][form["target"]] == "category" and not is_classroom(len(df))
        if self.shown["has_costs"] and form.get("costs"):
            self.options["costs"] = "balanced"

    def work_out(self) -> None:
        """Only what the chosen view shows, so that a check does not wait for a tree."""
        df, target, view, working = self.df, self.form["target"], self.form["view"], self.form["working"]
        if view != "check":
            tree = learn(df, target, **self.options)
            if view == "working":
                steps = tree.working(full=True) if len(df) <= 200 else tree.working(max_depth=2)
                self.shown["working"] = steps.to_html()
                return
            self.shown["picture"] = str(tree._repr_svg_()).replace("use to_svg() or to_text()", "see the rules")
            self.shown["rules"] = tree.rules().to_html() if tree.n_leaves <= 200 else ""
            if not is_classroom(len(df)):
                self.shown["evaluation"] = evaluate(df, target, folds=5, **self.options).to_html()
        elif len(working) > LONGEST_WORKING:
            raise ValueError(f"The page checks up to {LONGEST_WORKING:,} characters at a time")
        elif working.strip():
            verdicts = check(df, target, working=working, **self.options)
            self.shown["summary"] = verdicts.to_html()
            self.shown["findings"] = verdicts.to_frame().fillna({"line": 0}).to_dict("records")

    def download(self) -> flask.Response:
        """The rules as text, or the report, as a file to save."""
        tree = learn(self.df, self.form["target"], **self.options)
        if self.form["download"] == "rules":
            return flask.send_file(io.BytesIO(tree.to_source().encode()), as_attachment=True, download_name="rules.txt")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.html")
            report(tree, path)
            return flask.send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)

    def answer(self) -> flask.Response | str:
        """The whole page, or the file that was asked for."""
        with already_warned() as warnings, self.blaming("table"):
            self.read()
            with self.blaming("result"):
                if self.form.get("download"):
                    return self.download()
                self.work_out()
        return self.html(warnings)

    def html(self, warnings: Iterable[str] = ()) -> str:
        """The page as it stands, with these warnings beside the table."""
        notes = dict.fromkeys(map(in_the_pages_words, warnings))
        return flask.render_template("page.html", form=self.form, errors=self.errors, notes=notes, **self.shown)


def create_app() -> flask.Flask:
    """The page as a WSGI application, for any server to host. It keeps and logs nothing."""
    app = flask.Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.jinja_env.globals.update(bundled=catalogue(), most_bytes=MOST_BYTES)
    light, heavy = threading.Semaphore(2), threading.Semaphore(1)

    @app.route("/", methods=["GET", "POST"])
    def index() -> flask.Response | str:
        page = Page(flask.request.form if flask.request.method == "POST" else EXAMPLE)
        file = flask.request.files.get("file")
        with page.blaming("table"):
            page.fill_box(file.read() if file else None)
        if page.errors:
            return page.html()
        is_heavy = len(page.form["table"] + page.form["working"]) > LIGHT or page.form.get("download") == "report"
        lane = heavy if is_heavy else light
        if not lane.acquire(timeout=PATIENCE):
            page.errors["result"] = "The server is busy with other people's tables. Try again in a minute."
            return page.html()
        try:
            return page.answer()
        finally:
            lane.release()

    return app


def serve(host: str, port: int, browser: bool) -> None:
    """Serve the page until Ctrl+C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:  # There are threads for all who may be waiting in a lane.
        server = create_server(create_app(), host=host, port=port, threads=64, max_request_body_size=MOST_BYTES)
    except OSError as error:
        raise ValueError(f"Cannot listen on {host}:{port} ({error.strerror}); try another --port") from None
    address = f"http://{host}:{getattr(server, 'effective_port', port)}/"
    print(f"The page is at {address} until you press Ctrl+C.", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address.replace("0.0.0.0", "127.0.0.1")], daemon=True).start()
    server.run()
