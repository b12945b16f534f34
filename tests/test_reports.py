import html.parser

import pytest

from rulestree import learn, learn_rules, report


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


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
