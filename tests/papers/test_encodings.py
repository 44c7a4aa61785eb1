import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers.paper_files import read
from tests.papers.support import document, folder_of
from tests.support import MODEL, ROOT

WIDE = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
LINES = {
    "证明：对所有 $n≥2$，$n^2≠2$。": f"gb18030 {WIDE}",  # noqa: RUF001
    "證明每棵樹都有兩片葉子。": "big5",
    "$\\frac{n}{2}$ が整数であることを示せ。": "shift_jis euc_jp iso2022_jp",
    "모든 나무에는 잎이 두 개 있음을 증명하시오.": "euc_kr",
    "Докажите, что дерево имеет два листа.": f"koi8-r cp1251 cp866 {WIDE}",
    "Udowodnij, że każde drzewo ma dwa liście.": "iso8859-2 cp1250",
    "Dokažte, že každý strom má alespoň dva listy.": "iso8859-2 cp1250",
    "Prove Gödel\u2019s “second” theorem \u2013 for $n>2$.": "cp1252 mac-roman",
    "Let x² + y² = z² with x, y, z coprime.": "cp1252",
    "n³ - n is divisible by 6": "cp1252",
    "Is ½ + ¼ < 1, and ¬(p and q)?": "cp1252",
    "Bizonyítsuk be, hogy a fa két levelű.": "cp1250",
    "Zeige, dass jeder Baum zwei Blätter hat.": "latin-1 mac-roman",
    "Αποδείξτε ότι κάθε δέντρο έχει δύο φύλλα.": "cp1253 iso8859-7",
    "Her ağacın iki yaprağı olduğunu gösteriniz.": "cp1254",  # noqa: RUF001
}


@pytest.mark.parametrize(
    ("line", "encoding"), [(line, each) for line, names in LINES.items() for each in names.split()]
)
def test_one_line_is_enough_to_tell_its_encoding(line, encoding):
    assert textfiles.decode(line.encode(encoding), "p.txt") == line
    long = document(line, "\\newcommand{\\R}{\\mathbb{R}} % the reals, and some English words\n" * 600)
    assert textfiles.decode(long.encode(encoding), "p.tex") == long


@pytest.mark.parametrize(
    "text",
    [
        "",
        "BM is a median, and MZ too.",
        "Is a~{bc~}d ~{<:Ky2;S{#,NpJ)l6HK!#~} or x+AGEAYgBj-y a word?",
        "# coding: latin-1\nIs é ≥ 1?",
        "<meta charset='koi8-r'> é ≥",
        "a" * 300_000 + "≥",
    ],
    ids=lambda text: text[:20],
)
def test_utf_8_that_looks_like_something_else_is_utf_8(text):
    assert textfiles.decode(text.encode(), "p.txt") == text


@given(st.text(st.characters(exclude_categories=("Cc", "Cs")) | st.sampled_from("\n\t $ab")))
def test_any_utf_8_is_read_as_utf_8(text):
    assert textfiles.decode(text.encode(), "p.txt") == textfiles.tidy(text)


@pytest.mark.parametrize("size", [200, 5000])
def test_binary_files_are_refused(size):
    for seed in range(50):
        with pytest.raises(LakatosError, match="binary"):
            textfiles.decode(random.Random(seed).randbytes(size), "p.txt")


def test_a_terminals_colours_are_no_part_of_the_text():
    assert textfiles.decode(b"\x1b[1;31mIs 7\x1b[0m prime?\r\n\x1a", "p.txt") == "Is 7 prime?\n"


def test_tex_without_its_suffix_is_known_in_any_encoding():
    paper = read(folder_of({"paper": document("Докажите это.").encode("utf-32")}))
    assert (paper.form, paper.text) == ("latex", "Докажите это.")


def test_a_chinese_problem_reaches_the_run_as_it_was_written(spawn, simulator):
    file = ROOT / "tests/faults/chinese-gb18030.tex"
    out, err = spawn("solve", file, "--model", MODEL, "--strategy", "direct", "--no-verify", "--json").communicate()
    assert "$n≥2$" in Path(json.loads(out)["folder"], "problem.md").read_text(), err


def test_help_does_without_the_detector():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lakatos", "--help"], capture_output=True, text=True
    )
    assert "lakatos.cli" in ran.stderr
    assert "chardet" not in ran.stderr


def test_a_list_that_was_copied_from_a_chat_is_the_same_list(spawn, tmp_path):
    (tmp_path / "l.csv").write_text("```csv\nid,statement\na,Is\u00a07 \x1b[1mprime\x1b[0m?\n```\n")
    out, err = spawn("extract", "l.csv", "--output", "tasks").communicate()
    assert (tmp_path / "tasks/a.md").read_text().endswith("Is 7 prime?\n")
    assert "Skipped" not in out + err
