"""Users' text stays text in every format, and the formats are accepted by the programs that read them."""

import html.parser
import itertools
import shutil
import subprocess
import xml.etree.ElementTree as ET

import docx
import markdown_it
import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import AWKWARD, awkward_table, pairs

from rulestree import check, evaluate, gain_table, learn, learn_rules, report

SVG = "{http://www.w3.org/2000/svg}"
PLAIN = [text for text in AWKWARD if not set(text) & set('"\\\n')]  # The others are shown with escapes, in quotes.
MARKUP = ["*a* _b_ `c`", "[x](http://a.b)", "<script>alert(1)</script>", "www.example.com", "&amp; ~~d~~"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def printables(df, target):
    tree = learn(df, target)
    table = gain_table(df, target, full=True)
    return [
        tree.rules(),
        learn_rules(df, target),
        table,
        tree.working(),
        evaluate(df, target, 2),
        check(df, target, tree=tree),
    ]


@pytest.mark.parametrize("values", [AWKWARD, MARKUP])
def test_html_and_markdown(values):
    render = markdown_it.MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    rules, *_ = everything = printables(pairs(values * 2, values * 2).rename(columns={"x": "<i>|x"}), "y")
    for printable in everything:
        direct, rendered = Page(printable.to_html()), Page(render(printable.to_markdown()))
        assert direct.tags | rendered.tags <= {"div", "p", "h3", "h4", "table", "thead", "tbody", "tr", "th", "td"}
        assert "".join(direct.text.split()) == "".join(rendered.text.split())
    assert all(str(rule) in Page(rules.to_html()).text for rule in rules)


def test_excel_and_word(tmp_path):
    df, target = awkward_table()
    tree = learn(df, target)
    report(tree, tmp_path / "r.xlsx", test=df)
    report(tree, tmp_path / "r.docx", test=df)
    tree.rules().to_excel(tmp_path / "rules.xlsx")
    for name in ("r.xlsx", "rules.xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(tmp_path / name) for row in sheet for cell in row]
        assert {cell.data_type for cell in cells} == {"s", "n"}
        assert {str(rule) for rule in tree.rules()} <= {cell.value for cell in cells}
    written = {
        cell.text for table in docx.Document(tmp_path / "r.docx").tables for row in table.rows for cell in row.cells
    }
    assert {str(rule) for rule in tree.rules()} <= written


@needs("pdflatex")
@needs("pdftotext")
def test_latex_compiles_and_shows_the_text(weather, penguins, tmp_path):
    latin = [text.removesuffix(" 東") for text in AWKWARD] + ["\\input{x} ~^", "--''`", "«ąþ» Đỗ Việt Ħ ₹5 5′ a\u202fb"]
    parts = [*printables(pairs(latin * 2, latin * 2), "y"), learn(penguins, "species").working(full=True, max_depth=1)]
    for criterion, blank in itertools.product(("gain_ratio", "gini", "chi_square", "sd"), (False, True)):
        parts.append(
            gain_table(weather, "Temp" if criterion == "sd" else "Play", criterion=criterion, full=True, blank=blank)
        )
    body = "\n".join(part.to_latex() for part in parts)
    (tmp_path / "a.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}", encoding="utf-8"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, capture_output=True, stdin=subprocess.DEVNULL
    )
    text = subprocess.run(["pdftotext", "a.pdf", "-"], cwd=tmp_path, check=True, capture_output=True).stdout.decode()
    assert all(part in text for part in ("salt, fine", "=1+1", "50%", "${x} #1 & [y]", "input{x}"))


def svg_texts(source):
    return ["".join(text.itertext()) for text in ET.fromstring(source).iter(f"{SVG}text")]


def test_svg_keeps_text():
    source = learn(*awkward_table()).to_svg()
    assert {element.tag.removeprefix(SVG) for element in ET.fromstring(source).iter()} == {
        "svg",
        "title",
        "rect",
        "path",
        "text",
    }
    assert all(any(value in text for text in svg_texts(source)) for value in PLAIN)


@needs("dot")
def test_graphviz_draws_the_same_text():
    tree = learn(*awkward_table())
    drawn = subprocess.run(["dot", "-Tsvg"], input=tree.to_dot().encode(), check=True, capture_output=True).stdout
    assert set(svg_texts(drawn)) <= set(svg_texts(tree.to_svg()))
    assert all(any(value in text for text in svg_texts(drawn)) for value in PLAIN)


def test_mermaid_labels_hold_no_syntax():
    for line in learn(*awkward_table()).to_mermaid().splitlines()[1:]:
        label = line.split('"')[1].replace("<br/>", "") if '"' in line else ""
        assert line.count('"') in (0, 2) and not set(label) & set("<>|[]{}`$\\&%")


def test_svg_boxes_do_not_overlap(penguins):
    long = penguins.assign(island=penguins["island"] + " 東京都千代田区" * 6)
    picture = ET.fromstring(learn(long, "species", algorithm="id3").to_svg())
    boxes = [
        [float(r.get(name)) for name in ("x", "y", "width", "height")]
        for r in picture.iter(f"{SVG}rect")
        if r.get("stroke")
    ]
    assert len(boxes) > 15
    for (x, y, w, h), (u, v, width, height) in itertools.combinations(boxes, 2):
        assert x + w <= u or u + width <= x or y + h <= v or v + height <= y


def test_folding_and_highlighting(weather):
    tree = learn(weather, "Play")
    for draw in (tree.to_svg, tree.to_dot, tree.to_mermaid):
        assert draw(max_depth=1).count("2 more leaves") == 2 and "23.75" not in draw(max_depth=1)
        assert "#B4009E" in draw(highlight=weather.iloc[0]) and "#B4009E" not in draw()
    assert tree._repr_svg_() == tree.to_svg()


@pytest.mark.parametrize("learner", [learn, learn_rules])
def test_a_report_has_every_part(penguins, tmp_path, learner):
    model, test = learner(penguins[::2], "species"), penguins[1::2]
    report(model, tmp_path / "r.html", test)
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    right = (model.predict(test) == test["species"]).sum()
    assert all(
        part in page.text for part in ("172 rows", f"{right} of 172 right", "baseline", "Confusion matrix", "IF ")
    )
    assert ("svg" in page.tags) == (learner is learn) and not page.tags & {"script", "link", "img"}
    with pytest.raises(ValueError, match=".docx"):
        report(model, tmp_path / "r.pdf")


def test_mermaid_is_folded_to_what_it_can_draw():
    random = np.random.default_rng(0)
    for rows, name in ((3000, "x"), (300, "a very long name " * 20)):
        tree = learn(
            pd.DataFrame({name: random.random(rows), "y": random.choice(["a", "b"], rows)}), "y", algorithm="id3"
        )
        source = tree.to_mermaid()
        assert 20 < source.count("-->") <= 500 and len(source) <= 50_000 and "more leaves" in source
