"""From a class list to a grades table."""

import io
import json
import re
import shutil

import pandas as pd
import pytest

from rulestree import RulesTreeWarning, exercise, hand_out, mark
from rulestree.cli.console import main
from rulestree.exercises.class_list import read_class_list
from rulestree.exercises.sheet import record_in

STUDENTS = {
    "007": "Bond",
    "../../evil": "<script>x</script>",
    "=1+1": "=HYPERLINK(1)",
    "CON": "",
    "con": "",
    "s5": "Zoë",
}


def hand_in(issued, stem, folder, change=lambda text: text):
    """The key's figures on the student's own sheet."""
    code = re.search("<!--.*", (issued / f"sheets/{stem}.md").read_text("utf-8"))[0]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{stem}.md").write_text(change((issued / f"keys/{stem}.md").read_text("utf-8")) + code, "utf-8")


def test_a_class(tmp_path):
    issued, back = tmp_path / "a/issued", tmp_path / "back"
    hand_out(STUDENTS, issued, "md", "week3", depth=1)
    assert sorted(path.stem for path in tmp_path.rglob("sheets/*")) == [
        "007",
        "1_1",
        "evil",
        "s5",
        "sheet_CON",
        "sheet_con.2",
    ]
    key = exercise("week3/007", depth=1).to_markdown(key=True)
    assert key.endswith((issued / "keys/007.md").read_text("utf-8")[-900:])

    def in_nats(text):
        return re.sub(
            r"(?m)^(\| \(all rows\).*?)(\d\.\d{3})", lambda row: f"{row[1]}{float(row[2]) * 0.6931:.3f}", text
        )

    hand_in(issued, "007", back / "Bond_123_assignsubmission_file")
    hand_in(issued, "evil", back, in_nats)
    hand_in(issued, "1_1", back, in_nats)
    record = record_in([(issued / "sheets/s5.md").read_text("utf-8")])
    (back / "altered.md").write_text(record._replace(tolerance=0.1).code())
    (back / "cut.md").write_text(record.code()[:-40])
    (back / "broken.xlsx").write_bytes(b"PK\x03\x04 no")
    (back / "deep.json").write_text("[" * 100_000)
    (back / "essay.md").write_text("My essay")
    (back / "photo.jpg").write_bytes(b"\xff\xd8")
    (back / ".DS_Store").write_bytes(b"\0")

    grades = mark(back, issued)
    frame = grades.to_frame()
    notes, by_student = frame.set_index("file")["note"], frame.set_index("student")
    assert (
        by_student.loc["007", "score"] == 1 and by_student.loc["=1+1", "out_of"] - by_student.loc["=1+1", "marks"] == 4
    )
    assert by_student.loc["CON", "note"] == "Not handed in" and frame["score"].count() == 3 and len(frame) == 11
    reasons = {
        "altered.md": "altered",
        "cut.md": "damaged",
        "broken.xlsx": "not a readable",
        "deep.json": "not a readable",
    }
    for file, words in (reasons | {"essay.md": "no sheet code", "photo.jpg": "must end in"}).items():
        assert words in notes[file]
    assert grades.slips()[["cause", "students"]].values.tolist() == [["natural_log", 2]]

    grades.save(tmp_path / "marks")
    assert "'=1+1,'=HYPERLINK(1)" in (tmp_path / "marks/grades.csv").read_text("utf-8")
    feedback = (tmp_path / "marks/feedback/evil.html").read_text("utf-8")
    assert "natural logarithm" in feedback and "<script" not in feedback + (tmp_path / "marks/summary.html").read_text(
        "utf-8"
    )
    for again in (lambda: grades.save(tmp_path / "marks"), lambda: hand_out(["x"], issued)):
        with pytest.raises(FileExistsError):
            again()


def test_a_sheet_is_marked_from_its_code_alone(tmp_path):
    # A sheet as this release writes it, on a table whose gain is 1. Later releases must mark it alike.
    code = (
        "rulestree-sheet-1:eNoVjTEOwyAQBP-yNYpwkYZ3pEMuMD45SPjOgkNJFOXvOcqZHWm_yFLHyR0h4g2HD1aHJq8pIpIZFlMR2x"
        "ypY7U9y2C1gketRq0otSKMgCMVtnCnS58Ii4NKpZY4E4K_eX83U7Qa4WFd17ETq1Ff5lU654LfH-qpLio="
    )
    lines = [[code], ["Node 1: All rows"], ["Column", "Branch", "no", "yes", "Weight", "Entropy", "Remainder", "Gain"]]
    lines += [["(all rows)", "", "1", "1", "", "1", "", ""], ["x", "a", "1", "0", "1/2", "0", "0", "0.693"]]
    (tmp_path / "answers.json").write_text(json.dumps(lines))
    grades = mark(tmp_path, unregistered=True).to_frame()
    assert grades[["student", "marks", "out_of", "blank"]].values.tolist() == [["s1", 11, 19, 4]]
    with pytest.raises(ValueError, match="unregistered=True"):
        mark(tmp_path)


@pytest.mark.parametrize("fixed", [False, True])
def test_last_weeks_sheet_is_not_this_weeks(tmp_path, weather, fixed):
    for week in ("last", "this"):
        hand_out(["a", "b", "c"], tmp_path / week, "md", depth=1, table=weather if fixed else None)
    keys = [[path.read_text("utf-8") for path in sorted(tmp_path.glob(f"{week}/keys/*"))] for week in ("last", "this")]
    notes = mark(tmp_path / "last/sheets", tmp_path / "this").to_frame()["note"]
    assert (keys[0] == keys[1]) == fixed
    assert notes.str.contains("not the sheet that was issued").tolist() == [True] * 3


def test_a_form_that_is_not_marked_is_noted_in_the_grades(tmp_path, weather):
    hand_out(["s1"], tmp_path / "issued", "md", table=weather)
    extra = "Node 4: Outlook = Overcast\n\n| Column | Branch | Entropy |\n| (all rows) | | 0 |\n\n"
    hand_in(tmp_path / "issued", "s1", tmp_path / "back", lambda text: text + "\n" + extra)
    (row,) = mark(tmp_path / "back", tmp_path / "issued").to_frame().itertuples()
    assert row.score == 1 and "Outlook = Overcast" in row.note and "is not marked" in row.note


def test_a_second_hand_in_counts_once(tmp_path):
    issued, back = tmp_path / "issued", tmp_path / "back"
    hand_out(["s1", "s2"], issued, "md", depth=1)
    shutil.copytree(issued / "sheets", back / "first")
    hand_in(issued, "s1", back / "second")
    grades = mark(back, issued)
    assert grades.to_frame()[["student", "score", "file"]].values.tolist() == [
        ["s1", 1, "second/s1.md"],
        ["s2", 0, "first/s2.md"],
    ]
    assert "also first/s1.md" in str(grades) and "2 sheets marked, with a mean score of 50.0%" in str(grades)


@pytest.mark.parametrize("text", ["Student ID;Name\n007;Ann\n8;Bo\n", "007\n8\n", "007,Ann\n\n8,Bo"])
def test_the_command_line(text, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "class.csv").write_text(text)
    assert main(["exercise", "week3", "--students", "class.csv", "-o", "out", "-f", "excel", "--like", "weather"]) == 0
    shutil.copytree("out/sheets", "back")
    assert main(["mark", "back", "--issued", "out", "-o", "marks"]) == 0
    assert pd.read_csv("marks/grades.csv", dtype=str)["student"].tolist() == ["007", "8"]
    assert (
        main(["mark", "back", "--unregistered", "-o", "marks"]) == 2 and "name a new folder" in capsys.readouterr().err
    )
    assert (
        main(["exercise", "--students", "class.csv", "-o", "class.csv"]) == 2
        and (tmp_path / "class.csv").read_text() == text
    )


def test_two_students_cannot_share_an_id(tmp_path):
    with pytest.raises(ValueError, match="'7' empty or more than once"):
        hand_out([7, "7"], tmp_path / "out")
    assert not (tmp_path / "out").exists()


# The headings and the odd rows are those that each system's source writes. The people are invented.
MOODLE = """\
"First name","Last name","ID number",Institution,Department,"Email address","Course total (Real)","Last downloaded from this course"
Zoë,"de la Cruz",007,,,zoe@example.org,-,1760000000
Zoë,Ng,008,,,ng@example.org,-,1760000000
Al,Ek,009,,,ek@example.org,-,1760000000
"""  # noqa: E501
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (4711),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"de la Cruz, Zoë",51,007,zcruz,Lab A and Lab B,8.00,80.00
"Ng, Zoë",52,,zng,Lab A,,
"Ek, Al",53,009,aek,Lab A,,
"""
FOR_MOODLE = """\
ID number,First name,Last name,Trees: week3
007,Zoë,de la Cruz,20
008,Zoë,Ng,0
"""
FOR_CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Trees: week3
Points Possible,,,,,20
"de la Cruz, Zoë",51,007,zcruz,Lab A and Lab B,20
"Ng, Zoë",52,,zng,Lab A,0
"""


@pytest.mark.parametrize(("text", "expected"), [(MOODLE, FOR_MOODLE), (CANVAS, FOR_CANVAS)], ids=["moodle", "canvas"])
def test_grades_go_back_as_the_system_imports_them(run, tmp_path, text, expected):
    (tmp_path / "class.csv").write_text(text, "utf-8-sig")
    assert run("exercise week3 --students class.csv --title Trees --depth 1 -f markdown -o out")[0] == 0
    perfect, untouched, _ = sorted((tmp_path / "out/sheets").iterdir())
    hand_in(tmp_path / "out", perfect.stem, tmp_path / "back")
    shutil.copy(untouched, "back")
    (tmp_path / "back/essay.md").write_text("My essay")
    assert run("mark back --issued out --points 20 -o marks")[0] == 0
    assert (tmp_path / "marks/grades.csv").read_bytes() == expected.encode()
    assert pd.read_csv("marks/details.csv")["note"][2] == "Not handed in"


@pytest.mark.parametrize(
    ("text", "first", "system"),
    [
        (re.sub(r",00\d,", ",,", MOODLE), ("zoe@example.org", "Zoë de la Cruz"), "Moodle"),
        (MOODLE.replace(",", ":"), ("007", "Zoë de la Cruz"), "Moodle"),
        ("No,Name,Student ID\n1,Al Ek,s7\n", ("s7", "Al Ek"), None),
        ("1001,Ann,Student\n1002,Bo,Student\n", ("1001", "Ann Student"), None),
        ("1001,Ann,No\n1002,Bo,Wu\n1003,Cy,Fox\n", ("1001", "Ann No"), None),
        ("s1,Lee,Lee\n", ("s1", "Lee Lee"), None),
        ("Matrikelnummer;Vorname;Nachname\n1001;A;X\n1002;B;Y\n", ("1001", "A X"), None),
        ("学号,姓名\n2024001,王芳\n", ("2024001", "王芳"), None),
        ("CS101 class list\n\nID,Name\n1,A\n2,B\n", ("1", "A"), None),
        ("| ID | Name |\n|---|---|\n| 007 | None |\n", ("007", "None"), None),
        (MOODLE.replace(",", "\t").replace("Last name", "Surname"), ("007", "Zoë de la Cruz"), "Moodle"),
        ("First name,Last name,Email address,Groups\nAl,Ek,ek@example.org,A\n", ("ek@example.org", "Al Ek"), "Moodle"),
        ("Vorname;Nachname;ID-Nummer;E-Mail-Adresse\nAl;Ek;7;ek@example.org\n", ("ek@example.org", "Al Ek"), "Moodle"),
        (
            "LastName;FirstName;ID;SIS Login ID;Section\n Points Possible;;;;\nEk;Al;5;aek;A\n",
            ("5", "Ek, Al"),
            "Canvas",
        ),
        ("Name,Student ID\nAl Ek,7\n", ("7", "Al Ek"), None),
        ("Student,Name,Email\ns7,Al Ek,ek@example.org\n", ("s7", "Al Ek"), None),
        ("Matrikel,Name,E-Mail\n7,Al Ek,ek@example.org\n", ("7", "Al Ek"), None),
        ("ID,First name,Last name\n7,Al,Ek\n", ("7", "Al Ek"), None),
        ("7,Al,Ek,ek@example.org\n8,Bo,Ng,ng@example.org\n", ("7", "Al Ek"), None),
        ("Name\nAl Ek\n", ("Al Ek", ""), None),
    ],
)
def test_the_column_of_ids_is_found(tmp_path, text, first, system):
    (tmp_path / "class.csv").write_text(text, "utf-8")
    students, gradebook = read_class_list(tmp_path / "class.csv")
    assert (students[0], gradebook and gradebook.system) == (first, system)


def test_names_are_not_taken_for_ids(tmp_path):
    people = pd.DataFrame({"First name": ["Al"], "Last name": ["Ek"], "Matrikel": [7]})
    with pytest.raises(ValueError, match="id_column="):
        hand_out(people, tmp_path / "out")
    people.to_excel(tmp_path / "class.xlsx", index=False)
    hand_out(tmp_path / "class.xlsx", tmp_path / "out", "md", id_column="Matrikel")
    assert "Sheet for 7, Al Ek" in (tmp_path / "out/sheets/7.md").read_text("utf-8")


def test_a_class_list_that_pandas_has_read():
    students, _ = read_class_list(pd.read_csv(io.StringIO(CANVAS)))
    assert students == [("51", "de la Cruz, Zoë"), ("52", "Ng, Zoë"), ("53", "Ek, Al")]


@pytest.mark.parametrize(
    "text", ["jsmith\nang\n", "Ann,Student,1001\nBo,Wu,1002\n", "My class,,\nNr,Nom,Prénom\n1,A,B\n"]
)
def test_a_first_row_that_may_be_a_student_is_not_guessed_at(run, tmp_path, text):
    (tmp_path / "class.csv").write_text(text, "utf-8")
    status, _, error = run("exercise w --students class.csv -o out")
    assert status == 2 and "may be a student or a heading" in error and "--id-column" in error


def test_the_first_row_can_be_settled(run, tmp_path):
    (tmp_path / "logins.txt").write_text("jsmith\nang\n")
    (tmp_path / "titled.csv").write_text("My class,,\nNr,Nom,Prénom\n1,A,B\n", "utf-8")
    assert run("exercise w --students logins.txt --no-header -f text -o a")[0] == 0
    assert run("exercise w --students titled.csv --id-column Nr -f text -o b")[0] == 0
    assert sorted(path.stem for path in tmp_path.glob("*/sheets/*")) == ["1", "ang", "jsmith"]


def test_a_late_student_with_no_id_number_changes_nobody_elses_sheet(run, tmp_path):
    (tmp_path / "class.csv").write_text(MOODLE, "utf-8")
    (tmp_path / "later.csv").write_text(MOODLE + "Jo,Late,,,,jo@example.org,-,1760000000\n", "utf-8")
    run("exercise week3 --students class.csv --depth 1 -f markdown -o first")
    said = run("exercise week3 --students later.csv --depth 1 -f markdown -o second")[2]
    assert "Jo Late has no ID number, so their sheet is under jo@example.org" in said
    hand_in(tmp_path / "first", "007", tmp_path / "back")
    hand_in(tmp_path / "second", "jo_example_org", tmp_path / "back")
    run("mark back --issued second -o marks")
    grades = pd.read_csv("marks/grades.csv", index_col="Email address").iloc[:, -1]
    assert grades.to_dict() == {"zoe@example.org": 100, "jo@example.org": 100}


def test_a_student_with_no_id_at_all_is_named():
    with pytest.warns(RulesTreeWarning, match="Bo has no ID, and gets no sheet"):
        assert read_class_list(pd.DataFrame({"ID": [7, None], "Name": ["Al", "Bo"]})).students == [("7", "Al")]


@pytest.mark.parametrize(
    ("text", "student", "match"),
    [
        ("First name,Last name,Student number,ID number\nAl,Ek,77,m1\n", "77", ("ID number", "m1")),
        ("Student number,First name,Last name,Email address\n77,Al,Ek,a@b.org\n", "77", ("Email address", "a@b.org")),
        ("ID number,First name,Last name\n77,Al,Ek\n", "77", ("ID number", "77")),
        ("Username,Course total (Real)\naek,-\n", "aek", ("Username", "aek")),
        ("ID,Name\n77,Al Ek\n", "77", ("student", "77")),
    ],
)
def test_grades_are_out_of_the_points_and_under_a_field_that_moodle_matches(run, tmp_path, text, student, match):
    (tmp_path / "class.csv").write_text(text)
    run("exercise w --students class.csv --depth 1 -f markdown -o out")
    hand_in(tmp_path / "out", student, tmp_path / "back")
    run("mark back --issued out --points 20 -o marks")
    row = pd.read_csv("marks/grades.csv", dtype=str).iloc[0]
    assert (row.index[0], row.iloc[0]) == match and float(row.iloc[-1]) == 20
    assert "Grade: 20 of 20." in (tmp_path / f"marks/feedback/{student}.html").read_text("utf-8")


def test_the_page_in_place_of_its_answers_gets_no_grade(run, tmp_path):
    (tmp_path / "class.csv").write_text(MOODLE, "utf-8")
    run("exercise w --students class.csv --depth 1 -o out")
    assert run("mark out/sheets --issued out -o marks")[0] == 0
    assert pd.read_csv("marks/grades.csv").empty
    assert pd.read_csv("marks/details.csv")["note"][0].startswith("007.html is the page, which holds no answers")


def test_a_file_that_cannot_be_marked_is_in_its_students_row(tmp_path):
    issued, back = tmp_path / "issued", tmp_path / "back"
    people = {"1": "Al Ek", "2": "Zoë Ng", "3": ". Sukarno", "51": "Fox, Cy", "s5": "", "s6": "Bo Wu", "s7": "Bo Wu"}
    hand_out(people, issued, "md", depth=1)
    hand_in(issued, "3", back / ". Sukarno_9_assignsubmission_file")
    for name in (
        "Al Ek_2_assignsubmission_file/scan.pdf",
        "Zoe\u0308 Ng_1_assignsubmission_file/answers.json",  # As a Mac unzips it.
        ". Sukarno_9_assignsubmission_file/photo.jpg",
        "foxcy_51_880_work.pdf",
        "answers-s5 (1).json",
        "Bo Wu_8_assignsubmission_file/scan.pdf",
        ".git/config",
        "__MACOSX/Al Ek_2_assignsubmission_file/._scan.pdf",
    ):
        (back / name).parent.mkdir(parents=True, exist_ok=True)
        (back / name).write_text('[["rulestree-sheet-1:eNo')
    grades = mark(back, issued).to_frame().set_index("student")
    expected = {
        "1": "'.pdf'",
        "2": "not a readable",
        "3": "photo.jpg (A filled",
        "51": "'.pdf'",
        "s5": "not a readable",
    }
    expected |= {"s6": "Not handed in", "s7": "Not handed in", "": "'.pdf'"}
    assert list(grades.index) == list(expected) and grades["score"].dropna().to_dict() == {"3": 1}
    assert all(words in grades["note"][student] for student, words in expected.items())
