"""The pages, in Chromium and in Firefox."""

import base64
import math
import random
import subprocess

import pandas as pd
import pytest
from browsers import PROGRAMS, Tab, resize, started
from helpers import needs

from rulestree import exercise, hand_out, mark

selenium = pytest.importorskip("selenium.webdriver", reason='selenium, of the extra "integration", is absent')
conditions = pytest.importorskip("selenium.webdriver.support.expected_conditions")
ENTER, TAB = selenium.Keys.ENTER, selenium.Keys.TAB
TYPE_ALL = """
const boxes = [...document.querySelectorAll("input, select")];
boxes.forEach((box, i) => { box.value = arguments[0][i]; });
boxes[0].dispatchEvent(new Event("change", { bubbles: true }));
return boxes.map((box) => [box.dataset.verdict, box.dataset.cause]);
"""
IS_IN_SIGHT = """
const box = arguments[0].getBoundingClientRect();
return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
"""
BOTH_PAGES = pytest.mark.parametrize("graded", [False, True], ids=["practice", "graded"])


class SheetTab(Tab):
    """A tab on a sheet's file. A sheet puts back what was typed once it has first been drawn."""

    def open(self, sheet, **how):
        sheet.save(self.folder / "sheet.html", **how)
        self.go_to(self.folder / "sheet.html")

    def go_to(self, path):
        self.driver.get(path.as_uri())
        self.wait_until_drawn()

    def reload(self):
        self.driver.refresh()
        self.wait_until_drawn()

    def wait_until_drawn(self):
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def choose(self, label, text):
        self.enter(self.box(label), text)
        assert self.value(label) == text


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    downloads, errors = tmp_path_factory.mktemp("downloads"), []
    with started(request.param, downloads) as driver:
        driver.script.add_javascript_error_handler(lambda entry: errors.append(entry))
        yield driver, downloads, errors


@pytest.fixture
def tab(browser, tmp_path):
    driver, _, errors = browser
    resize(driver, 1280, 800)
    yield SheetTab(driver, tmp_path)
    driver.execute_script("localStorage.clear()")
    found, errors[:] = errors[:], []
    assert found == []


def places(key):
    """The key's cells in the page's order: each node's rows, then its choice."""
    for _, node in key.groupby("Node", sort=False):
        yield from ((row, name) for row in node.index for name in key.columns[3:-1] if key.loc[row, name] is not None)
        yield node.index[0], "Chosen"


def a_students_answers(key, dice):
    """Right figures, slips and nonsense; and often a step that is soundly worked from the student's own figures."""
    answers = key.copy()
    weighted, gain = key.columns[key.columns.get_loc("Weight") + 2 :][:2]
    impurity, terms, node_row = key.columns[key.columns.get_loc("Weight") + 1], {}, 0

    def number(cell):
        above, _, below = str(cell).partition("/")
        return float(above) / float(below or 1)

    values = {}
    for row, name in places(key):
        if name == "Chosen":
            answers.loc[row, name] = dice.choice(
                [key.loc[row, name], key.loc[row + 1, "Column"], key.loc[row + 4, "Column"]]
            )
        elif name != "Threshold":
            x = number(key.loc[row, name])
            slips = [x * math.log(2), x * math.log10(2), -x, 1 - x, x + 0.004, x + 0.006, x + 1, dice.random(), 0, 1]
            values[row, name] = dice.choice(slips) if dice.random() < 0.25 else x
    for row in key.index:
        node_row = row if key.loc[row, "Column"] == "(all rows)" else node_row
        counts = [values[row, name] for name in ("no", "yes")]
        if dice.random() < 0.5 and min(counts) > 0 and impurity == "Entropy":
            values[row, impurity] = -sum(n / sum(counts) * math.log2(n / sum(counts)) for n in counts)
        if row != node_row:
            terms.setdefault((node_row, key.loc[row, "Column"]), []).append(row)
    for (node_row, _), rows in terms.items():
        if dice.random() < 0.6:
            values[rows[0], weighted] = sum(values[row, "Weight"] * values[row, impurity] for row in rows)
            values[rows[0], gain] = values[node_row, impurity] - values[rows[0], weighted]
    for place, x in values.items():
        forms = [f"{x:.3f}"] * 6 + [
            f"{x:.2f}",
            f"{x:.4f}",
            f"≈{x:.3f} bits",
            f"{100 * x:.1f}%",
            f"a = {x:.3f}".replace(".", ","),
        ]
        answers.loc[place] = dice.choice([*forms, f"{x:e}", "", "lots", f"{round(12 * x)}/12"])
    return answers


@pytest.mark.parametrize(("seed", "criterion"), list(enumerate(["gain", "gain_ratio", "gini", "error"], start=1)))
def test_its_verdicts_are_checks(tab, seed, criterion):
    own = exercise(seed, criterion=criterion, numeric=seed % 2 == 0)
    tab.open(own)
    dice, key, seen = random.Random(seed), own.key, set()
    for _ in range(6):
        answers = a_students_answers(key, dice)
        typed = [answers.loc[place] for place in places(key)]
        nodes = [key.loc[row, "Node"] for row, _ in places(key)]
        on_page = [(node, *found) for node, found in zip(nodes, tab.run(TYPE_ALL, typed), strict=True) if found[0]]
        frame = own.mark(answers).to_frame().fillna({"cause": ""})
        assert sorted(on_page) == sorted(frame[["node", "verdict", "cause"]].itertuples(index=False, name=None))
        seen |= {cause or verdict for _, verdict, cause in on_page}
    assert seen >= {"right", "rounding", "carried", "miscount", "sign", "unknown", "unreadable"}


def test_by_keyboard_from_a_slip_to_a_threshold(tab, weather):
    tab.open(exercise(table=weather))
    tab.box("Count of yes, all rows, node 1").send_keys("9")
    tab.press(ENTER, "5", ENTER, "0.652", ENTER)
    assert "natural logarithm" in tab.text(".notes .wrong") and "0.4098 + 0.5305" not in tab.text()
    tab.box("Working for Entropy, all rows, node 1").send_keys(ENTER)
    assert "0.4098 + 0.5305" in tab.text()
    assert not tab.box("Weight, Temp <= t, node 1").is_enabled()
    tab.box("Threshold, Temp, node 1").send_keys("39", TAB)
    assert tab.box("Weight, Temp <= t, node 1").is_enabled() and tab.focused() == "Count of yes, Temp <= t, node 1"
    labels = tab.run("return arguments[0].map((one) => one.ariaLabel)", tab.all("section :is(input, select, button)"))
    assert all(labels) and len(set(labels)) == len(labels)


@BOTH_PAGES
def test_enter_does_not_open_the_list_that_it_moves_to(tab, weather, graded):
    tab.open(exercise(table=weather), graded=graded)
    tab.box("Entropy, Windy t, node 1").send_keys("1", ENTER)
    assert tab.focused() == "Chosen column, node 1" and not tab.all("select:open")


def test_the_first_click_after_typing_counts(tab, weather):
    tab.open(exercise(table=weather))
    tab.box("Entropy, all rows, node 1").send_keys("0.652")
    button = tab.box("Working for Entropy, Outlook Rainy, node 1")
    selenium.ActionChains(tab.driver, duration=0).click_and_hold(button).pause(0.1).release().perform()
    tab.wait_for(lambda: "natural logarithm" in tab.text(".notes .wrong"))
    assert button.get_attribute("aria-expanded") == "true"


def test_the_tree_grows_as_each_node_is_finished(tab, weather):
    tab.open(exercise(table=weather))
    tab.choose("Chosen column, node 1", "Windy")
    assert "Stop after 2 levels" in tab.text() and not tab.text(".tree") and "Node 2" not in tab.text()
    tab.choose("Chosen column, node 1", "Outlook")
    assert "Outlook = Overcast → yes 4 yes Outlook = Rainy → Node 2 2 yes, 3 no" in tab.text(".tree")
    tab.choose("Chosen column, node 2", "Temp")
    assert "23.75" not in tab.text()
    tab.box("Threshold, Temp, node 2").send_keys("23.75", ENTER)
    assert "Temp <= 23.75 → yes" in tab.text(".tree") and "Sunny → Node 3" in tab.text(".tree")
    tab.choose("Chosen column, node 3", "Windy")
    tab.reload()
    assert "Windy = t → no" in tab.text(".tree") and "so far" in tab.text("#progress")

    tab.box("Working for Entropy, all rows, node 1").send_keys(ENTER)
    assert tab.text(".worked")
    tab.all("#clear")[0].click()
    tab.wait_for(lambda: conditions.alert_is_present()(tab.driver)).accept()
    tab.wait_for(lambda: not tab.text(".tree"))
    assert not tab.text(".worked") and not tab.all("[aria-expanded=true]")
    tab.reload()
    assert tab.value("Chosen column, node 1") == ""


@pytest.mark.parametrize(("depth", "ending"), [(1, "would go on to split 2 branches."), (2, "The tree is complete.")])
def test_only_a_whole_tree_is_called_complete(tab, weather, depth, ending):
    sheet = exercise(table=weather, depth=depth)
    tab.open(sheet)
    key = sheet.key
    tab.run(TYPE_ALL, [key.loc[place] for place in places(key)])
    assert tab.text("#progress").endswith(ending) and ("the sheet stops here" in tab.text(".tree")) == (depth == 1)


def test_a_node_below_one_with_no_choice_waits_for_its_figures(tab):
    sheet = exercise(table=pd.DataFrame({"x": [1, 1, 2, 2, 3, 3, 4, 4], "y": list("aabbaabb")}), depth=3)
    tab.open(sheet)
    assert "Node 1" in tab.text() and "Node 2" not in tab.text() and "Node 3" not in tab.text()
    key = sheet.key
    tab.run(TYPE_ALL, [key.loc[row, name] for row, name in places(key) if name != "Chosen"])
    assert tab.text("#progress").endswith("The tree is complete.")


def test_two_tabs_lose_nothing(tab, weather):
    sheet, driver, first = exercise(table=weather, depth=1), tab.driver, tab.driver.current_window_handle
    tab.open(sheet, graded=True)
    driver.switch_to.new_window("tab")
    tab.open(sheet, graded=True)
    tab.box("Count of yes, all rows, node 1").send_keys("9")
    driver.close()
    driver.switch_to.window(first)
    tab.box("Count of no, all rows, node 1").send_keys("5")
    tab.wait_for(lambda: tab.value("Count of yes, all rows, node 1") == "9")
    tab.reload()
    assert [tab.value(f"Count of {label}, all rows, node 1") for label in ("yes", "no")] == ["9", "5"]
    assert not tab.text("#warning")


def test_blocked_storage_is_said_where_it_is_seen(tab, weather):
    blocking = tab.driver.script.pin("() => Object.defineProperty(window, 'localStorage', { get() { throw 0; } })")
    try:
        for graded, width in ((False, 390), (True, 1280)):
            resize(tab.driver, width, 800)
            tab.open(exercise(table=weather, depth=1), graded=graded)
            assert tab.run(IS_IN_SIGHT, tab.all("#warning")[0])
            tab.box("Entropy, Windy t, node 1").send_keys("1", ENTER)
            assert tab.run(IS_IN_SIGHT, tab.all("#warning")[0]) and "will be lost" in tab.text("#warning")
    finally:
        tab.driver.script.unpin(blocking)
        tab.reload()


@BOTH_PAGES
def test_the_data_and_each_entry_stay_in_sight(tab, graded):
    tab.open(exercise(3, criterion="gain_ratio", numeric=True), graded=graded)
    entry = tab.all("input:enabled")[9]
    for width in (390, 900, 1280):
        resize(tab.driver, width, 700)
        tab.run("arguments[0].value = ''; arguments[0].blur(); arguments[0].focus()", entry)
        tab.press("0.4166667")
        assert tab.run("return document.documentElement.scrollWidth") <= width
        assert tab.run("return arguments[0].scrollWidth <= arguments[0].clientWidth + 1", entry)
        assert all(tab.run(IS_IN_SIGHT, one) for one in (entry, tab.all("aside th")[0], tab.all("aside td")[-1]))


def test_a_wide_sheet_does_not_overflow(tab):
    name, classes = "Highest level of education completed", [f"category {letter}" for letter in "abcdefgh"]
    df = pd.DataFrame({name: ["secondary school, or an apprenticeship", "none"] * 8, "n": range(16), "y": classes * 2})
    tab.open(exercise(table=df, features=[name, "n"], criterion="gini", depth=1))
    for width in (390, 900, 1280):
        resize(tab.driver, width, 700)
        assert tab.run("return document.documentElement.scrollWidth") <= width


@needs("pdftotext")
@BOTH_PAGES
def test_in_print(tab, weather, graded):
    tab.open(exercise(table=weather), graded=graded)
    tab.box("Gain, Outlook, node 1").send_keys("0.15643")
    tab.choose("Chosen column, node 1", "Outlook")
    pdf = base64.b64decode(tab.driver.print_page())
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    assert all(part in text for part in ("45.5", "0.15643", "Node 2")) and "my answers" not in text


def test_the_graded_page_saves_what_mark_reads(tab, browser, tmp_path):
    df = pd.DataFrame({"a|b": ["</script>", "<img src=x>"] * 3, "c": [1, 2, 3, 4, 5, 6], "y": list("pnpnnn")})
    hand_out(["s1"], tmp_path / "issued", table=df, features=["a|b", "c"], depth=3)
    tab.go_to(tmp_path / "issued/sheets/s1.html")
    assert not tab.all("img") and "exact" not in tab.driver.page_source
    tab.one("#save").click()
    assert tab.text("#status") == "Nothing is filled in, so no file was saved."
    tab.box("Entropy, all rows, node 1").send_keys("0.918")
    tab.box("Threshold, c, node 1").send_keys("3.5")
    tab.choose("Chosen column, node 1", "c")
    tab.choose("Path to node 2", "c <= t")
    tab.box("Entropy, all rows, node 2").send_keys("0.918")
    tab.reload()
    tab.one("#save").click()
    Tab(tab.driver, browser[1]).downloaded("answers-s1.json")
    assert "Saved as answers-s1.json" in tab.text("#status")
    assert mark(browser[1], tmp_path / "issued").to_frame()[["student", "note"]].values.tolist() == [["s1", ""]]
    tab.box("Count of n, all rows, node 1").send_keys("4")
    assert "Save again" in tab.text("#status")
    mark(browser[1], tmp_path / "issued").save(tmp_path / "marks")
    feedback = (tmp_path / "marks/feedback/s1.html").read_text("utf-8")
    assert "c &lt;= 3.5: 4 of" in feedback and "is marked as" not in feedback


def test_a_chosen_path_takes_its_column_off_the_form(tab, weather):
    tab.open(exercise(table=weather, depth=3), graded=True)
    tab.choose("Path to node 2", "Temp <= t")
    tab.choose("Step 2 of the path to node 2", " AND Outlook = Rainy")
    shown = [tab.box(f"Gain, {column}, node 2").is_displayed() for column in weather.columns[:-1]]
    assert shown == [False, True, True, True] and not tab.box("Weight, Outlook Sunny, node 2").is_displayed()
