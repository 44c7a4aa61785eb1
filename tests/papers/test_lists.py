"""Problem lists, as spreadsheets and people save them."""

import csv
import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakatos.errors import LakatosError
from lakatos.papers.lists import is_list, read_list
from lakatos.papers.lists.table import COLUMN_LIMIT, ROW_LIMIT, SIZE_LIMIT, YAML_SIZE_LIMIT
from tests.support import ROOT

DATA = ROOT.parent / "shared" / "data"
real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real problem lists in ../shared/data are absent")
FIRST, SECOND = "Is $f(a,b;c)$ even?", "Erdős asks:\nis it “true”?"


def read(name, content, column=None):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_list(Path(name), column)


def pairs(found):
    return [(problem.id, problem.statement) for problem in found.problems]


def sheet(between=","):
    return f'id|Problem|Solution\n007|"{FIRST}"|SECRET\nno|"{SECOND}"|SECRET\n'.replace("|", between)


OBJECTS = [{"id": "007", "latex": FIRST, "answer": "SECRET"}, {"id": "no", "latex": SECOND, "answer": "SECRET"}]
YAML = f"- id: 007\n  question: {FIRST}\n  proof: SECRET\n- id: no\n  question: |\n    Erdős asks:\n    is it “true”?\n"
SAME_LIST = {
    "plain.csv": sheet(),
    "EXCEL.CSV": sheet().replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.csv": sheet("\t").encode("utf-16"),
    "semicolons.csv": sheet(";"),
    "tabs.tsv": sheet("\t"),
    "declared.csv": "sep=~\n" + sheet("~"),
    "padded.csv": sheet(" , "),
    "titled.csv": "Open problems,,\nDescription:,our seminar,\n,,\n" + sheet(),
    "titled-semicolons.csv": "Problems, 2026\n\n" + sheet(";"),
    "blanks.csv": sheet().replace("\nno", "\n\n,,\nno") + ",,\n\n",
    "ragged.csv": sheet().replace(",SECRET\nno", "\nno").replace("SECRET", "SECRET,,,"),
    "offset.csv": f',id,Problem,,\n,007,"{FIRST}",,SECRET\n,no,"{SECOND}",,\n',
    "numbered.csv": sheet().replace("id,Problem", "Problem,Problem statement (LaTeX)"),
    "objects.json": json.dumps(OBJECTS),
    "wrapped.json": json.dumps({"title": "Ours", "solutions": [{"text": "SECRET"}], "problems": OBJECTS}, indent=2),
    "data.json": json.dumps({"description": "Our list", "data": OBJECTS}),
    "mapping.json": json.dumps({"007": FIRST, "007_solution": "SECRET", "no": SECOND}),
    "keyed.json": json.dumps({"007": {"Problem": FIRST, "hint": "SECRET"}, "no": {"problem": SECOND.split("\n")}}),
    "nested.json": json.dumps(
        [
            {"id": o["id"], "problem": {"text": o["latex"]}, "solution": {"text": "SECRET", "url": "SECRET"}}
            for o in OBJECTS
        ]
    ),
    "by-hand.json": "// ours\n" + json.dumps(OBJECTS).replace("}", ",}").replace("]", ", ] /* end */"),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "array.ndjson": json.dumps(OBJECTS),
    "fenced.json": f"```json\n{json.dumps(OBJECTS)}\n```\n",
    "list.yaml": YAML,
    "json.yml": json.dumps({"problems": OBJECTS}),
    "mapping.yaml": f"007: {FIRST}\nno: {json.dumps(SECOND)}",
    "documents.yaml": "---\n" + "\n---\n".join(map(json.dumps, OBJECTS)) + "\n---\n",
    "merged.yaml": f"usual: &u {{latex: '{FIRST}'}}\nproblems:\n- {{<<: *u, id: 007}}\n- {json.dumps(OBJECTS[1])}",
}


@pytest.mark.parametrize("name", SAME_LIST)
def test_one_list_reads_the_same_however_it_is_saved(name):
    found = read(name, SAME_LIST[name])
    assert is_list(Path(name))
    assert pairs(found) == [("007", FIRST), ("no", SECOND)]
    assert "SECRET" not in repr(found)


def test_titles_sources_places_and_skipped_rows():
    found = read(
        "list.csv",
        "Seminar\nTitle,Question,Solution URL,Source,URL\n"
        'Twins,"Are there\ninfinitely many?",SECRET,Polignac,https://example.org/1\n'
        "Empty,,SECRET,,\n\nCut,Let a, b be odd.,SECRET,Euler,x\n"
        "Title,Question,Solution URL,Source,URL\n,Is 7 prime?,SECRET,Gauss,\n",
    )
    assert [(p.id, p.title, p.place, p.source) for p in found.problems] == [
        ("prob-001", "Twins", "row 3", "https://example.org/1"),
        ("prob-004", "Is 7 prime?", "row 8", "Gauss"),
    ]
    why = dict(found.skipped)
    assert (found.column, sorted(why)) == ("Question", ["row 4", "row 6", "row 7"])
    assert "empty" in why["row 4"]
    assert "more cells" in why["row 6"]


def test_ids_are_unique_and_given_ones_are_kept():
    ids = [None, "a", "a\0", "a-2", "prob-001", 1.10, None]
    found = read("list.json", json.dumps([{"id": id_, "latex": "Is it so?"} for id_ in ids]).replace("1.1", "1.10"))
    assert [p.id for p in found.problems] == ["prob-001-2", "a", "a-3", "a-2", "prob-001", "1.10", "prob-007"]
    assert "a-3" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "statements"),
    [
        ("strings.json", '["Is a odd?", null, ["x"], {"latex": "Is b odd?"}]', ["Is a odd?", "Is b odd?"]),
        ("one.json", '{"problem": "Is a odd?", "solution": "Yes.", "tags": ["parity"]}', ["Is a odd?"]),
        ("one-column.csv", "Problem\nIs a, or b, odd?\nIs c odd?\n", ["Is a, or b, odd?", "Is c odd?"]),
        ("unquoted.tsv", 'id\tproblem\n1\t"Odd" means what?\n', ['"Odd" means what?']),
        ("long.csv", "id,problem\n1," + "x" * 300_000 + "\n2," + "y" * 600_000, ["x" * 300_000]),
        ("remark.csv", "problem,description\nIs a odd or even?,An easy one\n", ["Is a odd or even?"]),
        ("damaged.json", '["Is \\u000crac12 small?", "Is a odd?"]', ["Is a odd?"]),
    ],
    ids=lambda value: str(value)[:16],
)
def test_other_shapes(name, content, statements):
    assert [p.statement for p in read(name, content).problems] == statements


def test_a_column_can_be_named():
    assert (
        pairs(read("a.csv", "Liste\nFach; Offene Frage \nZahlen;Ist 7 prim?\n", "offene_frage"))[0][1] == "Ist 7 prim?"
    )
    assert pairs(read("a.csv", "Problem,Problem\nIs a odd?,Is b odd?\n", "Problem (2)"))[0][1] == "Is b odd?"
    with pytest.raises(LakatosError, match=r"no single column 'Frage'\. The columns are 'id', 'Problem', 'Solution'"):
        read("a.csv", sheet(), "Frage")


@pytest.mark.parametrize(
    "name", ["Solution", "Short Answer", "proof_text", "Grading guidelines", "finalAnswer", "Lösung"]
)
def test_a_solution_is_never_the_statement(name):
    content = f"id,{name}\n1,It is so because it is.\n"
    with pytest.raises(LakatosError, match="no column is named like a statement"):
        read("a.csv", content)
    with pytest.raises(LakatosError, match="never shown to a model"):
        read("a.csv", content, name.upper() if " " in name else name)


@pytest.mark.parametrize(
    "latex",
    [
        r"Is $\frac{a}{b} < \beta$?",
        r"Let $\theta \to \rho \times \nabla f$.",
        r"Is $\alpha \in \{1\} \cup \underline{x}$, 50\% of it?",
        r"Is $\nu \ne 0$?",
        r"Is x \ne y?",
        r"Bound $\tw(G)$.",
        r"$\begin{matrix} a \\ b \end{matrix}$",
    ],
)
def test_latex_typed_into_json_keeps_its_backslashes(latex):
    found = read("a.json", f'[\n"{latex}"]')
    assert (found.problems[0].statement, "line 2" in found.notes[0]) == (latex, True)
    assert read("a.json", json.dumps([latex])).notes == []
    with pytest.raises(LakatosError, match=r"line 1 .*single quotation marks"):
        read("a.yaml", f'- "{latex}"')


def test_real_escapes_stay_escapes_beside_latex():
    typed = r'["\"Erd\u0151s\": $\beta$ and $\\gamma$; there\nexists one,\ni.e.\tthis.\nThen"]'
    assert (
        pairs(read("a.json", typed))[0][1] == '"Erdős": $\\beta$ and $\\gamma$; there\nexists one,\ni.e.\tthis.\nThen'
    )


PIECES = ["$\\nu$", "\\frac", "\\\\", "$$\nu = 1\n$$", "\nexists", "\ne.g.", "\n\tx", '"', ",]", "//", "é", " ", "a"]


@given(st.lists(st.sampled_from(PIECES)))
def test_json_that_a_program_wrote_is_not_changed(pieces):
    statement = "$\\alpha$ " + "".join(pieces) + "."
    assert pairs(read("a.json", json.dumps([statement])))[0][1] == statement


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "two.csv": ("problem,question,level\nIs a odd?,Is b odd?,1\n", "'problem', 'question' could each.*'level'"),
    "twice.csv": ("Problem,Problem\nIs a odd?,Is b odd?\n", r"'Problem', 'Problem \(2\)' could each"),
    "named.csv": ("Problem,Description\nTwin primes,Are there infinitely many?\n", "could each"),
    "foreign.csv": ("Problems\nFach,Frage,Weg\nZahlen,Ist 7 prim?,SECRET\n", "columns are 'Fach', 'Frage', 'Weg'"),
    "open-quote.csv": ('id,problem,solution\n1,"Is a odd?,SECRET\n2,"Is b odd?",SECRET\n', "row 2 .*quotation marks"),
    "header.csv": ("id,problem\n", "lists no problems"),
    "commas.csv": (",,\n,,\n", "lists no problems"),
    "blank.csv": ("id,problem\n1,\n", "row 2: the statement is empty"),
    "empty.json": (" \n", "is empty"),
    "broken.jsonl": ('{"problem": "a"}\n{"problem" "b"}\n', "line 2 is not valid JSON"),
    "repeated.json": ('{"p1": "Is a odd?", "p1": "Is b odd?"}', "'p1' stands twice"),
    "sections.json": ('{"algebra": ["a"], "geometry": ["b"]}', "under the key 'problems'"),
    "record.json": ('{"id": "p1", "frage": "Ist 7 prim?"}', "columns are 'id', 'frage'"),
    "prose.yaml": ("Is a odd?", "single value"),
    "colon.yaml": ("- problem: Show: a is odd", "line 1 is not valid YAML"),
    "version.yaml": ("%YAML 1.3\n---\n- a", "not valid YAML"),
    "cycle.yaml": ("&a [*a]", "unknown alias"),
    "bomb.yaml": (BOMB, "aliases make it too large"),
    "deep.yaml": ("- " * 5000 + "a", "20 levels"),
    "deep.json": ("[" * 100_000, "20 levels"),
    "many.csv": ("problem\n" + "a\n" * (ROW_LIMIT + 1), "too many entries"),
    "many.json": (json.dumps(["a"] * (ROW_LIMIT + 1)), "too many entries"),
    "wide.json": (json.dumps([{f"c{n}": "a"} for n in range(COLUMN_LIMIT + 1)]), "too many columns"),
    "large.csv": (b"a" * (SIZE_LIMIT + 1), "20,000 kB"),
    "large.yaml": (b"a" * (YAML_SIZE_LIMIT + 1), "2,000 kB"),
    "book.XLSX": (b"PK\x03\x04", "Save the sheet as CSV"),
    "notes.md": ("Is a odd?", "not a problem list"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(name):
    content, cause = REFUSED[name]
    with pytest.raises(LakatosError, match=f"^{name}.*{cause}"):
        read(name, content)


@real_data
def test_real_json_lists():
    path = DATA / "problems" / "first-proof-2.json"
    expected = json.loads(path.read_text())["problems"]
    assert pairs(read_list(path)) == [(entry["id"], entry["latex"].strip()) for entry in expected]
    path = DATA / "problems" / "erdos.jsonl"
    expected = map(json.loads, path.read_text().splitlines())
    assert pairs(read_list(path)) == [
        (entry["name"], unicodedata.normalize("NFC", entry["statement"].strip().replace("\u00a0", " ")))
        for entry in expected
    ]


@real_data
def test_a_real_sheet_with_solutions():
    path = DATA / "problems" / "imo-proofbench.csv"
    with path.open() as file:
        rows = list(csv.DictReader(file))
    found = read_list(path)
    assert pairs(found) == [(row["Problem ID"], row["Problem"].strip()) for row in rows]
    assert (len(rows), found.problems[0].source) == (60, "(Modified) IMO 2019, P1")
