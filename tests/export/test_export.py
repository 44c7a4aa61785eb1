"""The note that `export` writes from real runs, and its files."""

import asyncio
import re
from pathlib import Path

import pytest

from bench.provider.replies import block, claim, judgement, review
from lakatos import LakatosError
from lakatos.export.note import Front, compose
from lakatos.export.note_files import FORMATS, export
from lakatos.runs.report import build
from lakatos.store import journal, runs
from lakatos.store.database import Database
from lakatos.tools.sandbox import Sandbox
from tests import notes
from tests.notes import JARGON, in_order, printed, quoting
from tests.support import MODEL, faulting, in_turn
from tests.tree_proof import CLAUDE, GAP, LEMMA, PROOF, SPLIT, STATEMENT

NO_SANDBOX = Sandbox(None, "There is no bubblewrap.")


def page(note):
    return notes.page(note).replace("\u00a0", " ")


@pytest.fixture
def sandbox(program):
    program("pdflatex"), program("bwrap")
    return Sandbox.find()


@pytest.fixture
def database(workspace):
    return lambda: Database(workspace.path / ".lakatos" / "lakatos.db")


@pytest.fixture
def note_of(database):
    def read(report):
        with database().read() as conn:
            run = runs.get(conn, report.run)
            return compose(conn, run, build(conn, run, Path(report.folder)), Front())

    return read


def test_a_proved_result_reads_as_a_paper(check, simulator, database, note_of, sandbox, tmp_path):
    quoting_cayley = block("external", "There are $n^{n-2}$ trees.", source="Cayley 1889")
    theorem = claim("Theorem", STATEMENT, more=quoting_cayley, lines="4-5")
    simulator.script = in_turn(splitter=[LEMMA + theorem], judge=[judgement(text="They agree.")])
    report = check(PROOF)
    with database().write() as conn:
        journal.add_record(conn, report.run, "source", {"text": str(tmp_path / "leaves.md")})

    async def from_a_running_loop():
        return export(note_of(report), tmp_path / "out" / "v1.2", FORMATS, sandbox)

    exported = asyncio.run(from_a_running_loop())
    assert ([each.name for each in exported.files.values()], exported.warnings) == (
        ["v1.2.md", "v1.2.tex", "v1.2.pdf"],
        [],
    )
    for text in (exported.files["md"].read_text().replace("\u00a0", " "), printed(exported)):
        in_order(
            text,
            *("Leaves", "Abstract", "Conditional: it rests on Quoted result A", "Prove that every finite tree"),
            *("Conditional theorem", STATEMENT, "Conditional: it rests on", "Quoted result A", "[1]", "Not confirmed"),
            *("Lemma 1", "close a cycle", "Proof of the conditional theorem", "References", "[1] Cayley 1889"),
            *("The user supplied the proof", "gpt-5.5", "No person", "“promoted”", "one family (openai)", "be wrong"),
            *(report.run, f"{report.calls} calls"),
        )
        assert str(tmp_path) not in text
        assert not re.search(JARGON, text.partition("How this note was made")[0])


def test_a_flawed_claim_is_no_theorem_and_its_findings_are_shown(check, simulator, note_of):
    simulator.script = faulting(GAP, times=1, then=in_turn(splitter=[SPLIT]))
    text = page(note_of(check(PROOF)))
    in_order(text, "does not stand", "### Main claim", "Not established", "## Objections", "Claim 1", *GAP)
    assert not re.search(r"^(?!>)(#.*(Theorem|Lemma)|\*+Proof)|∎", text, re.M)


@pytest.mark.usefixtures("every_key")
def test_what_people_did_is_told_and_a_retraction_takes_the_theorem_away(check, simulator, workspace, note_of):
    simulator.script = in_turn(splitter=[SPLIT], judge=[judgement("partial")])
    report = check(PROOF, author=["person:Ada"], roles={"referee": CLAUDE})
    workspace.endorse(report.run, "Lemma 1", "Emmy")
    text = page(note_of(report))
    in_order(text, "\nAda\n", "only part of the question", "### Proposition", "only part of the question")
    in_order(text, "named Ada", "Emmy checked and endorsed Lemma 1", "No person is on", "2 families")
    assert "### Theorem" not in text
    workspace.endorse(report.run, report.claim, "Emmy")
    assert "A person has endorsed each claim in this note." in page(note_of(report))
    workspace.retract(report.run, "Lemma 1", "It is circular.", "Emmy")
    in_order(page(note_of(report)), "### Main claim", "It is circular.", "has withdrawn it", "Emmy retracted Claim 1")


def test_checks_that_another_run_paid_for_are_not_passed_over(check, simulator, note_of):
    simulator.script = in_turn(splitter=[SPLIT])
    first = check(PROOF)
    in_order(page(note_of(check(PROOF))), "gpt-5.5 looked for a fault", "made 0 calls", f"made in {first.run} are not")


def test_a_run_with_no_claim_shows_its_documents_as_unchecked(solve, simulator, workspace, note_of):
    edits = (("proofs.md", "append", "Take a longest path."), ("output.md", "replace", "It is done."))
    simulator.script = in_turn(verifier=[review(edits=edits, verdict="partial", blocking=("Why finite?",))])
    report = solve(instructions="Try induction.")
    workspace.clear_steering(report.run)
    Path(report.folder, "proofs.md").write_text("My own words.")
    text = page(note_of(report))
    in_order(text, "Unchecked.", "It is done.", "Why finite?", "Unchecked.", "longest path", "an edit that")
    in_order(text, "Try induction.", "1 instruction", "candidate")
    assert "###" not in text


def test_an_unfinished_relay_says_so_and_its_calls_are_counted_once(solve, workspace, note_of):
    report = solve(model="relay:claude")
    in_order(page(note_of(report)), "Not finished", "may change", "no result", "made 0 calls")
    end_line = Path(report.relay[0].prompt_file).read_text().strip().rpartition(": ")[2]
    workspace.reply(report.run, 1, f"An attempt.\n{end_line}")
    text = page(note_of(workspace.resume(report.run)))
    assert (re.findall(r"\d+ calls?", text), "relayed it" in text, "subscription" in text) == (["1 call"], True, False)
    assert report.folder not in text


def test_routes_shows_only_what_the_result_rests_on_or_else_what_was_promoted(solve, simulator, workspace, note_of):
    report = solve(strategy="routes", verify=True)
    lemmas = workspace.claim(report.run, report.claim).standing.premises
    assert re.findall(r"^### (.*)", page(note_of(report)), re.M) == ["Theorem", "Lemma 1"]
    assert len(lemmas) == 1 < len(report.claims) - 1

    amended = workspace.amend(report.run, text="Prove that every forest with an edge has two leaves.")
    text = page(note_of(amended))
    in_order(text, "Not finished", "No result here answers the question", "### Lemma 1", "amended 1 time")
    assert len(re.findall(r"^### Lemma", text, re.M)) == sum(each.citable for each in amended.claims)


PAPER = r"""\newcommand{\norm}[1]{\lVert #1 \rVert}
\DeclareMathOperator{\rk}{rk}
\newtheorem{lem}{Lemma}
\section{Set-up}
\begin{lem}\label{easy} Not needed. \end{lem}
\begin{lem}[Key]\label{key}
% a comment
We have \begin{equation}\label{eq} \norm{v} \le \rk T. \end{equation}
\end{lem}
\begin{proof} By Erd\H{o}s~\cite[p.~3]{E}:
\begin{enumerate}[(a)] \item 5\% are {\em small};

\item the rest are ``large''. \end{enumerate} \end{proof}
By Lemma~\ref{key} and \eqref{eq}, we are done.

So it ends.
"""


def test_lines_cut_from_a_latex_paper_keep_its_macros_and_what_its_labels_point_at(
    check, simulator, note_of, sandbox, tmp_path
):
    parts = claim("Key lemma", r"$\norm{v}$ is small.", lines="6-11") + claim("Theorem", STATEMENT, lines="12-14")
    simulator.script = in_turn(splitter=[parts])
    exported = export(note_of(check(PAPER)), tmp_path / "note", FORMATS, sandbox)
    text = exported.files["md"].read_text()
    in_order(
        text,
        *("### Lemma 1", "(Key lemma)", r"$\lVert v \rVert$ is small", "The claim is as follows", "We have"),
        r"$$\lVert v \rVert \le \operatorname{rk} T. \qquad \text{(1)}$$",
        *("By Erdős\u00a0[E, p.\u00a03]:", "- (a) 5% are *small*;", "the rest are “large”."),
        *("By Lemma 1 and (1), we are done.\n>\n> So it ends.\n>\n> ∎",),
    )
    assert ("a comment" in text, "leaves out 1 unchecked result" in text) == (False, True)
    in_order(printed(exported), "Lemma 1 (Key lemma)", "(a) 5% are small", "By Lemma 1 and (1)")
    assert exported.warnings == []


def test_without_tex_the_rest_is_written_and_no_stale_pdf_is_left(sandbox, tmp_path, monkeypatch):
    stem, old = tmp_path / "out" / "note", quoting("Old.")
    first = export(old, stem, FORMATS, sandbox).files["pdf"].read_bytes()
    assert export(old, stem, ["md"], NO_SANDBOX).warnings == []  # the PDF still holds this note

    monkeypatch.setenv("PATH", str(tmp_path))
    exported = export(quoting("New."), stem, FORMATS, NO_SANDBOX)
    assert list(exported.files) == ["md", "tex"]
    in_order(" ".join(exported.warnings), "There is no PDF", "TeX is not installed", "note.outdated-1.pdf")
    assert sorted(each.name for each in stem.parent.iterdir()) == ["note.md", "note.outdated-1.pdf", "note.tex"]
    assert stem.with_name("note.outdated-1.pdf").read_bytes() == first

    exported = export(quoting("New."), stem, ["pdf"], sandbox)
    assert (list(exported.files), "TeX is not installed" in exported.warnings[0]) == (["tex"], True)


def test_a_file_that_a_person_wrote_or_edited_is_never_lost(tmp_path):
    stem, file = tmp_path / "note", tmp_path / "note.md"
    file.write_bytes(b"Mine \xff")
    (tmp_path / "note.pdf").write_bytes(b"Mine too")
    assert "note.edited-1.md" in export(quoting("One."), stem, ["md"], NO_SANDBOX).warnings[0]
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert export(quoting("Two."), stem, ["md"], NO_SANDBOX).warnings == []
    file.write_text(edited := f"{file.read_text()}A postscript.\n")
    export(quoting("Three."), stem, ["md"], NO_SANDBOX)

    kept = [(tmp_path / name).read_bytes() for name in ("note.edited-1.md", "note.edited-2.md", "note.pdf")]
    assert (kept, "Three." in file.read_text()) == ([b"Mine \xff", edited.encode(), b"Mine too"], True)
    with pytest.raises(LakatosError, match="cannot be written"):
        export(quoting("Four."), file / "below", ["md"], NO_SANDBOX)


def test_a_note_is_not_written_through_a_link_that_lay_in_the_folder(tmp_path):
    (mine := tmp_path / "mine.txt").write_text("Mine.")
    (tmp_path / ".note.md.part").symlink_to(mine)
    written = export(quoting("One."), tmp_path / "note", ["md"], NO_SANDBOX).files["md"]
    assert (mine.read_text(), written.is_symlink()) == ("Mine.", False)


def test_an_answer_and_a_workflow_with_no_problem_establish_nothing(check, simulator, workspace, note_of, tmp_path):
    (tmp_path / "task.md").write_text("You are a poet.")
    (tmp_path / "own.yaml").write_text(
        "name: own\nroles: {poet: }\nnodes: {work: {model: poet, prompt: task.md}}\noutputs: {said: work.text}"
    )
    simulator.script = in_turn(poet=["It is 541."], explainer=["It is 541."])
    answer = workspace.ask(check(PROOF).run, "Lemma 1", "Why a cycle?")
    for report in (answer, workspace.run("own.yaml", model=MODEL)):
        text = page(note_of(report))
        in_order(text, "Nothing in this note is established", "Unchecked.", "It is 541.", "made 1 call ")
        assert "###" not in text


@pytest.mark.usefixtures("every_key")
def test_a_fork_owns_up_to_its_parents_models(solve, workspace, note_of):
    parent = solve()
    child = workspace.fork(parent.run, rounds=1, model=CLAUDE)
    in_order(page(note_of(child)), "2 families", f"continues run {parent.run}", "gpt-5.5")
