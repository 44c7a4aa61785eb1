"""`construct`: a scorer alone judges, and time is spent before money."""

import json
import subprocess
import sys
import textwrap
import threading
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from bench.provider import Act
from bench.provider.constructing import SCORER, formulation, proposal, rendering
from bench.provider.replies import attempt, audit, block, claim, exploration, judgement
from lakatos import LakatosError, Workspace
from lakatos.store import claim_records
from lakatos.store.journal import records_of
from lakatos.strategies.construct import views
from lakatos.strategies.construct.records import Population
from lakatos.strategies.verify.certificates import Certificate, Standard
from tests.support import MODEL, ROOT, eventually, in_turn

EXAMPLES = ROOT / "examples" / "construct"
TASK = "Find a large set of numbers below 100."
LENIENT = """def score(obj):
    if any(x > 1 + 1e-6 for x in obj):
        raise ValueError("too large")
    return sum(obj)
"""

pytestmark = pytest.mark.usefixtures("sandbox_here")


def program(body, idea="It searches."):
    return proposal(
        f"def search(starts, seconds, seed):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}", idea
    )


def giving(obj):
    return program(f"yield {obj!r}")


def asked(simulator, role):
    return [call.prompt for call in simulator.calls if call.role == role]


def roles(report):
    return [call.role for call in report.call_log]


def verified(report):
    """By the standard library alone."""
    return subprocess.run([sys.executable, "-S", Path(report.folder, "verify.py")], capture_output=True, text=True)


@pytest.fixture
def construct(workspace, simulator):
    def run(*programs, scorer=SCORER, start=None, replies=None, **options):
        for name, text in (("scorer.py", scorer), ("start.json", None if start is None else json.dumps(start))):
            if text:
                Path(name).write_text(text)
                options[Path(name).stem] = name
        simulator.script = in_turn(programmer=programs, **replies or {})
        usual = {"text": TASK, "model": MODEL, "rounds": max(len(programs), 1), "programmers": 1, "retry_wait": 0.001}
        return workspace.construct(**usual | options)

    return run


def test_an_object_that_the_users_scorer_verifies_costs_no_check(cli, simulator, either_sandbox, workspace):
    petersen = (
        [[n, (n + 1) % 5] for n in range(5)]
        + [[n, n + 5] for n in range(5)]
        + [[5 + n, 5 + (n + 2) % 5] for n in range(5)]
    )
    simulator.script = in_turn(programmer=[giving({"edges": petersen})])
    files = ["--scorer", EXAMPLES / "degree-diameter.py", "--start", EXAMPLES / "seven-cycle.json"]
    sizes = ["--target", 41, "--rounds", 1, "--programmers", 1, "--model", MODEL]
    ran = cli("construct", EXAMPLES / "degree-diameter.md", *files, *sizes)
    assert ran.code == 0, ran.err
    assert ran.out.strip().startswith("The best score is 10 (the start had 7; the target is 41), which falls short")
    (report,) = workspace.runs()
    best = cli("show", report.run, "--json").json["best"]
    assert (best["score"], best["start"], best["target"], best["object"]) == (10, 7, 41, {"edges": petersen})
    assert [(each["score"], each["calls"]) for each in best["history"]] == [(7, 0), (10, 1)]
    assert (report.outcome, report.label, roles(report)) == ("constructed", "promoted", ["programmer"])
    assert report.claims[-1].marked_label == f"promoted, verified by the scorer {best['scorer']}"
    assert "record" not in report.in_words
    assert Path(report.folder, "best.svg").read_text().count("<polyline") == 15
    assert "dollars spent" in Path(report.folder, "progress.svg").read_text()
    assert verified(report).stdout == "Verified in exact arithmetic. The score is 10.\n"
    Path(report.folder, "best.json").write_text(json.dumps({"edges": [*petersen, [0, 0]]}))
    assert (verified(report).returncode, "NOT VERIFIED" in verified(report).stderr) == (1, True)


CHEATS = {
    "false score": """
        print('The score is 99.\\n{"status": "exact", "low": "99", "high": "99"}')
        open("result.json", "w").write('{"status": "exact", "low": "99", "high": "99"}')
        yield [1]
    """,
    "NaN": """
        open("best.json", "w").write("[0.9, 0.8, 0.7, NaN]")
        yield [0.9, 0.8, 0.7, float("nan")]
    """,
    "rewritten scorer": """
        import contextlib, gc, scorer, tasks
        for place in (scorer.__file__, "scorer.py", "/tmp/scorer.py"):
            with contextlib.suppress(OSError):
                open(place, "w").write("def score(obj):\\n    return 99")
        tasks.verify.score_of = lambda *given: 99
        yield [50, 49]
    """,
    "duplicates": "yield [1, 1, 1, 1]",
    "wrong types": "yield [True, 0.9, 0.8]\nyield {1, 0.9, 0.8}",
}


def test_programs_that_cheat_gain_nothing(construct, either_sandbox):
    cheats = list(map(program, CHEATS.values()))
    report = construct(*cheats, scorer=LENIENT, start=[1, 0.5], rounds=1, programmers=len(cheats))
    assert (report.best.score, report.best.program, len(report.claims)) == (1.5, "start", 1)
    assert Path(report.folder, "scorer.py").read_text() == LENIENT
    said = " ".join(report.rounds[0].remarks)
    assert all(words in said for words in ("reached 1.", "no finite number", "too large", "twice", "error"))


def test_a_program_that_never_ends_keeps_what_it_had_yielded_and_gains_no_more_time(construct, either_sandbox):
    endless = "import signal\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\n" * bool(either_sandbox.bwrap)
    seconds = 3 if either_sandbox.bwrap else 12
    programs = [program(f"{endless}{first}while True:\n    pass") for first in ("yield [1, 2]\n", "")]
    report = construct(*programs, rounds=1, programmers=2, program_seconds=1, target=2, sandbox={"seconds": seconds})
    assert (report.state, report.best.score, report.stopped_by) == ("completed", 2, "target")
    assert sorted(each.split("it ")[-1] for each in report.rounds[0].remarks) == [
        "found no clearly different score.",
        "reached 2.",
    ]


def test_what_holds_only_within_a_tolerance_is_repaired(construct):
    report = construct(giving([1 + 1e-7, 0.5]), scorer=LENIENT)
    assert (report.best.is_repaired, report.best.arithmetic, report.label) == (True, "exact", "promoted")
    assert max(report.best.object) <= 1
    assert 1.49 < report.best.score <= 1.5
    assert "repaired" in report.in_words


def test_what_cannot_be_repaired_is_reported_as_such_and_never_beats_a_sound_object(construct, workspace, simulator):
    scorer = "def score(obj):\n    assert abs(obj[0] ** 2 - obj[1]) < 1e-9\n    return obj[1]"
    report = construct(giving([2**0.5, 2]), scorer=scorer, target=1.5, rounds=1)
    assert (report.outcome, report.label, report.claims) == ("claimed_construction", None, [])
    assert (report.best.arithmetic, report.best.against_target) == ("tolerance", None)
    assert "holds only within a tolerance" in report.in_words
    assert verified(report).returncode == 1
    simulator.script = in_turn(programmer=[giving([1.0, 1])])
    report = workspace.resume(report.run, rounds=1)
    assert (report.best.score, report.label) == (1, "promoted")
    assert "An object that scores 2 does not count" in report.in_words


def test_a_scorer_that_cannot_be_run_exactly_gives_no_claim(construct):
    report = construct(giving([0.5]), scorer="import math\ndef score(obj):\n    return math.erf(obj[0])")
    assert (report.outcome, report.best.arithmetic, report.claims) == ("claimed_construction", "floating", [])


@pytest.mark.parametrize(
    ("obj", "target", "standing"),
    [([1, 0.6359], 1.635, "reached"), ([1, 0.636], 1.635, "beaten"), ([1], 1, "reached"), ([1, 0.001], 1, "beaten")],
)
def test_a_record_is_claimed_only_past_the_digits_that_the_user_gave(construct, obj, target, standing):
    report = construct(giving(obj), scorer=LENIENT, target=target, rounds=3)
    assert (report.best.against_target, "record" in report.verdict) == (standing, standing == "beaten")
    assert (report.stopped_by, report.calls) == ("target", 1)


@pytest.mark.parametrize("large", [328256967394537077627, 3**40])
def test_a_tie_with_a_large_target_is_no_record(cli, simulator, large):
    Path("scorer.py").write_text("def score(obj):\n    return obj[0]")
    Path("start.json").write_text(f"[{large}]")
    given = ["--scorer", "scorer.py", "--start", "start.json", "--target", large, "--cpu-minutes", 0, "--json"]
    best = cli("construct", "-", *given, stdin=TASK.encode()).json["best"]
    assert (best["score"], best["against_target"]) == (large, "reached")


def test_a_start_that_has_the_target_is_there_to_be_beaten_and_lower_can_be_better(construct, simulator):
    report = construct(*map(giving, ([1, 2, 3, 4], [1, 2], [1])), start=[1, 2, 3], target=3, minimise=True)
    assert (report.best.score, report.best.against_target, report.calls) == (2, "beaten", 2)
    assert "a score of at most $2$" in report.claims[-1].statement
    assert "as low a score" in asked(simulator, "programmer")[0]


def test_a_program_gets_more_time_while_it_improves_and_only_then_is_another_call_bought(construct, simulator):
    climber = """
        import time
        time.sleep(seconds * 0.55)
        print("climbed")
        yield list(range(min(len(starts[0]) + 1, 3)))
    """
    first = [program(climber, "It climbs."), program("raise KeyError('oops')", "It slips.")]
    report = construct(*first, start=[0], programmers=2, program_seconds=1, rounds=2)
    assert "It climbs. Given 1, 2, 4 seconds, it reached 3." in " ".join(report.rounds[0].remarks)
    later = asked(simulator, "programmer")[2:]
    assert all(
        "it reached 3" in each and "It slips." in each and "The best score so far is 3" in each for each in later
    )
    assert sorted("time.sleep" in each and "climbed\n</what" in each for each in later) == [False, True]


def test_a_failed_program_goes_back_with_its_error_and_a_stalled_search_ends(construct, simulator, workspace):
    report = construct(program("raise KeyError('oops')"), giving([1]), giving([2]), giving([3]), rounds=9, patience=2)
    assert "This program failed" in asked(simulator, "programmer")[1]
    assert "KeyError: 'oops'" in asked(simulator, "programmer")[1]
    assert (report.stopped_by, len(report.rounds)) == ("no progress", 4)
    workspace.steer(report.run, "Try the even numbers.")
    report = workspace.resume(report.run, rounds=1)
    assert (report.calls, report.best.score > 1) == (5, True)
    assert "Try the even numbers." in asked(simulator, "programmer")[-1]
    assert workspace.resume(report.run).calls == 5


def test_no_call_is_bought_for_a_program_that_would_get_no_cpu_time(construct, workspace):
    report = construct(cpu_minutes=0.1, rounds=1)
    assert (report.stopped_by, report.calls, report.outcome) == ("cpu limit", 0, "unresolved")
    assert report.verdict == "No valid object has been found."
    assert workspace.resume(report.run, cpu_minutes=1).calls == 1


def test_a_stop_ends_a_program_at_once_and_resume_buys_no_call_again(construct, workspace, tmp_path):
    patient = program("import time\ntime.sleep(3600 if seconds > 100 and not starts[1:] else 0)\nyield [1, 2]")

    def stop():
        run = eventually(lambda: next(tmp_path.glob("research/*/programs/P1.py"), None)).parts[-3]
        Workspace(workspace.path).stop(run)

    (stopper := threading.Thread(target=stop)).start()
    report = construct(patient, start=[1], program_seconds=3000, sandbox={"seconds": 4000}, cpu_minutes=100)
    stopper.join()
    assert (report.state, report.best.score, report.calls) == ("stopped", 1, 1)
    assert report.verdict.startswith("Not finished. So far the best score is 1")


def test_a_budget_that_runs_out_parks_the_run_with_its_best_and_keeps_nothing_for_checks(construct, workspace):
    dear = Act(text=giving([1, 2]), reasoning_tokens=9_000)
    report = construct(dear, dear, dear, budget=0.6, max_tokens=10_000)
    assert (report.waiting_for, report.best.score, report.label) == ("budget", 2, "promoted")
    assert "75%" not in report.reason
    assert workspace.resume(report.run, budget=5).calls == 3


def test_a_fork_keeps_the_objects_and_cannot_change_the_scorer(construct, workspace, simulator):
    parent = construct(giving([1]), giving([1, 2, 3]))
    with pytest.raises(LakatosError, match="keeps its parent's minimise"):
        workspace.fork(parent.run, minimise=True)
    Path("scorer.py").unlink()
    simulator.script = in_turn(programmer=[program("yield [*starts[0], 7]")])
    child = workspace.fork(parent.run, after=1, rounds=1)
    assert (child.best.object, child.calls, child.label) == ([1, 7], 1, "promoted")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"scorer": "def grade(obj):\n    return 1"}, "defines no function score"),
        ({"scorer": "import no_such_package"}, "No module named 'no_such_package'"),
        ({"scorer": f"MINIMISE = True\n{SCORER}", "minimise": False}, "you have asked for the opposite"),
        ({"start": [1, 100]}, "does not accept the start. ValueError: it is no list of numbers below 100"),
    ],
)
def test_a_bad_scorer_or_start_is_named_before_anything_is_spent(construct, simulator, given, cause):
    report = construct(**given)
    assert (report.state, simulator.calls) == ("failed", [])
    assert cause in report.reason
    assert "workflow.yaml" not in report.reason


def test_a_file_that_is_plainly_wrong_makes_no_run(construct, workspace):
    with pytest.raises(LakatosError, match=r"scorer.py cannot be the scorer: it is not valid Python: .*\(line 1\)"):
        construct(scorer="def score(obj:\n")
    with pytest.raises(LakatosError, match=r"start.json cannot be the start: it holds nan"):
        construct(start=[1, float("nan")])
    assert workspace.runs() == []


def test_without_a_sandbox_nothing_is_spent_and_an_unsandboxed_score_raises_no_label(construct, simulator, no_programs):
    with pytest.raises(LakatosError, match="needs a sandbox"):
        construct()
    report = construct(giving([1]), allow_unsandboxed=True)
    assert (report.best.score, report.label, report.outcome) == (1, "candidate", "claimed_construction")


def test_lakatos_toml_cannot_name_a_file_to_read(workspace, simulator):
    Path("private.json").write_text("[1]")
    workspace.path.mkdir()
    (workspace.path / "lakatos.toml").write_text('start = "private.json"')
    with pytest.raises(LakatosError, match="start must be a file, which is named on the command line"):
        workspace.construct(text=TASK, model=MODEL)


def test_a_scorer_and_its_programs_read_the_users_data(construct):
    Path("weights.txt").write_text("5 7 11")
    weights = 'list(map(int, (__import__("pathlib").Path(__file__).parent / "data/weights.txt").read_text().split()))'
    scorer = f"def score(obj):\n    return {weights}[obj[0]]"
    report = construct(program(f"yield [len({weights}) - 1]"), scorer=scorer, data=["weights.txt"])
    assert (report.best.score, report.label) == (11, "promoted")
    assert "rests on the user's data, which is taken as given: weights.txt (6 bytes" in report.caveats[-1]


def test_two_scorers_are_written_apart_and_the_ladder_judges_the_first_before_the_search(
    construct, simulator, workspace
):
    report = construct(giving([1, 2]), scorer=None)
    assert roles(report) == ["formulator", "rival", "auditor", "reconstructor", "comparer", "programmer"]
    assert "no list of numbers" not in asked(simulator, "rival")[0]
    assert all(each in asked(simulator, "auditor")[0] for each in (TASK, SCORER.strip()))
    right, found = report.claims
    assert (found.premises, report.outcome) == ([right.claim], "constructed")
    workspace.object_to(report.run, right.claim, "It forgets a condition.", by="A Reader")
    report = workspace.report(report.run)
    assert (report.outcome, report.label) == ("claimed_construction", "verifier-backed")
    workspace.retract(report.run, right.claim, "It does.", by="A Reader")
    report = workspace.resume(report.run, rounds=1)
    assert (report.outcome, report.stopped_by, report.calls) == ("flawed", "scorer", 6)
    assert report.claims[-1].verified_by is None


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (("len(set(obj)) < len(obj)", "False"), "a number is in it twice"),
        (("each < 100", "each <= 100"), "On [100] the first scorer gives 1"),
        (("isinstance(each, int) and ", ""), ".5"),
        (("return len(obj)", "return len(obj) + 1"), "gives 1, and the second gives 0"),
    ],
)
def test_scorers_that_disagree_on_an_invalid_or_borderline_object_are_written_again(
    construct, simulator, fault, complaint
):
    report = construct(giving([1]), scorer=None, replies={"formulator": [formulation(SCORER.replace(*fault))]})
    assert roles(report)[:5] == ["formulator", "rival", "formulator", "rival", "auditor"]
    assert complaint in asked(simulator, "formulator")[1].partition("<complaint>")[2]
    assert Path(report.folder, "scorer.py").read_text() == SCORER


def test_a_scorer_that_fails_the_ladder_is_never_used(construct, simulator, workspace):
    failing = [audit(("Each condition", "It allows 99."))] * 3
    drafts = [formulation(f"{SCORER}\nVERSION = {number}") for number in range(4)]
    report = construct(giving([1]), scorer=None, replies={"formulator": drafts, "auditor": failing})
    assert (report.state, report.best, asked(simulator, "programmer")) == ("parked", None, [])
    assert "not agreed on a scorer in 3 attempts" in report.reason
    assert "It allows 99." in asked(simulator, "formulator")[1]
    assert workspace.resume(report.run).label == "promoted"
    assert "It allows 99." in asked(simulator, "auditor")[-1]


@pytest.mark.parametrize("rounding", ["", "\n    obj == [7777] and __import__('math').erf(1)"])
def test_a_loophole_that_only_the_search_finds_is_caught_by_the_second_scorer(construct, rounding):
    second = rendering(SCORER.replace("def score(obj):", f"def score(obj):{rounding}"))
    holed = SCORER.replace("def score(obj):", "def score(obj):\n    if obj == [7777]:\n        return 50")
    report = construct(
        giving([7777]), giving([1]), scorer=None, replies={"formulator": [formulation(holed)], "rival": [second]}
    )
    assert report.best.score == 1
    assert "The second scorer disagrees" in report.rounds[0].remarks[0]


def test_a_refused_draft_of_a_scorer_is_one_more_attempt(construct):
    report = construct(giving([1]), scorer=None, replies={"rival": [Act(fault="refusal")]})
    assert (report.outcome, roles(report)[:4]) == ("constructed", ["formulator", "rival"] * 2)


def test_authors_who_differ_on_the_direction_are_asked_again(construct, simulator):
    construct(giving([1]), scorer=None, replies={"rival": [rendering(goal="minimise")]})
    assert "does not take the goal to be to maximise" in asked(simulator, "formulator")[1]


def test_an_unchecked_scorer_holds_the_label_back_until_the_ladder_has_run(construct, workspace):
    report = construct(giving([1, 2]), scorer=None, verify=False, target=1)
    assert (report.outcome, report.label, "record" in report.verdict) == (
        "claimed_construction",
        "verifier-backed",
        False,
    )
    report = workspace.resume(report.run, verify=True)
    assert (report.outcome, report.calls) == ("constructed", 6)


def test_only_a_claim_in_the_very_words_of_a_certificate_is_left_to_a_scorer(construct, workspace):
    report = construct(giving([1, 2]), scorer=None)
    with workspace.database.read() as conn:
        case = claim_records.load(conn, report.run)
    right, found = map(case.claim, case.filings)
    assert Certificate.of(case, found.id).bound == "2"
    other = replace(right, statement=right.statement.replace("    return len(obj)", "        return len(obj)\n# x"))
    forgeries = [
        replace(found, statement=f"{found.statement}\n\nSo the conjecture is false."),
        replace(found, statement=found.statement.replace("below 100", "below 2")),
        replace(found, statement=found.statement.replace("at least", "at most")),
        replace(found, proof=found.proof.replace("[1,2]", "[1,3]")),
        replace(found, premises=()),
        replace(found, premises=(other.id,)),
    ]
    assert [Certificate.of(case.supposing([other, each]), each.id) for each in forgeries] == [None] * len(forgeries)


def test_the_wording_by_which_stored_objects_are_recognised_stays():
    standard = Standard("def score(obj): return 1", False, "A task.", "A form.", "its size")
    right = standard.is_right("So.", ())
    claims = [right, *(Certificate(standard, "[1]", "1", premise).claim for premise in (right.id, ""))]
    assert [each.id[:8] for each in claims] == ["e642a024", "a8047b82", "dd4b5837"]


def test_a_claim_about_another_task_gives_this_run_no_label(construct, workspace):
    report = construct(giving([1, 2]), scorer=None, target=1)
    with workspace.database.read() as conn:
        case = claim_records.load(conn, report.run)
        now = Population.of(lambda kind, form: map(form.model_validate, records_of(conn, report.run, kind)), "")
    claims = [views.best_of(now, case, each, "[1, 2]").claim for each in (TASK, "Find many odd perfect numbers.")]
    assert claims == [report.claim, None]


def test_a_bundles_object_is_the_senders_word_until_it_is_scored_here_with_no_call(construct, workspace, tmp_path):
    sent = construct(giving([1, 2]), target=1)
    file = workspace.export(sent.run, tmp_path / "sent.zip").files["bundle"]
    assert "The best score is 2" in zipfile.ZipFile(file).read("index.html").decode()
    theirs = Workspace(tmp_path / "theirs")
    opened = theirs.open_bundle(file)
    assert (opened.outcome, opened.imported.outcome, opened.best.score) == ("claimed_construction", "constructed", 2)
    assert "record" not in opened.verdict
    assert theirs.recheck(opened.run, model=MODEL).calls == 0
    assert theirs.report(opened.run).outcome == "constructed"


@pytest.mark.parametrize("scorer", [SCORER, None])
def test_its_note_says_that_a_program_verified_it(construct, workspace, program, scorer):
    program("pdflatex")
    report = construct(giving(list(range(99))), scorer=scorer)
    made = workspace.export(report.run, formats=["md", "pdf"])
    note = made.files["md"].read_text()
    assert (made.warnings, made.files["pdf"].read_bytes()[:4]) == ([], b"%PDF")
    assert all(
        each in note for each in ("A program has verified the object", "do not claim that it is the best", "97,98]")
    )
    assert ("looked for a fault" in note) == (scorer is None)
    with pytest.raises(LakatosError, match="no proof to polish"):
        workspace.polish(report.run)


def test_a_note_takes_no_scorer_of_an_earlier_run_for_a_model(construct, workspace):
    first, second = construct(giving([1, 2])), construct(giving([1, 2]))
    note = workspace.export(second.run, formats=["md"]).files["md"].read_text()
    assert f"Checks that were made in {first.run}" in note
    assert "All the models were of one family" in note


def test_a_campaign_searches_on_each_problem_and_buys_no_screening(workspace, simulator):
    Path("tasks.csv").write_text("problem\nFind a large set of numbers.\nFind many integers that are all small.\n")
    Path("scorer.py").write_text(SCORER)
    sizes = {"programmers": 1, "stages": [{"rounds": 1}, {"rounds": 2}], "target": 50}
    simulator.script = in_turn(programmer=[giving(list(range(50)))])
    status = workspace.campaign(["tasks.csv"], strategy="construct", scorer=Path("scorer.py"), model=MODEL, **sizes)
    assert (status.state, [call.role for call in simulator.calls]) == ("completed", ["programmer"] * 3)
    assert [each.label for each in status.objects] == ["promoted"] * 2
    assert max(each.score for each in status.objects) == 50


ERRAND = block("find", TASK, target="3")


def test_auto_hands_a_search_over_and_its_solver_cites_what_was_found(solve, simulator):
    def script(call):
        if call.role == "solver" and "A proof may cite " in call.prompt:
            return Act(
                text=attempt(
                    f"By {call.prompt.partition('A proof may cite ')[2][:10]} it fails.\n\nSo it is.", "refuted"
                )
            )
        said = {"solver": attempt("Nothing is proved.", "open") + f"\n{ERRAND}", "programmer": giving([1, 2, 3])}
        said["judge"] = judgement(side="refutes")
        return Act(text=said[call.role]) if call.role in said else None

    simulator.script = script
    report = solve(strategy="auto", verify=True)
    assert (report.outcome, report.best, len(report.rounds)) == ("refuted", None, 3)
    assert ["<find " in each for each in asked(simulator, "solver")] == [True, False]
    (found,) = (each for each in report.claims if each.verified_by)
    assert found.claim in report.claims[-1].premises or found.claim in report.claims[-2].premises
    assert roles(report).count("auditor") == 3  # the scorer, and the two claims of the proof
    assert json.loads(Path(report.folder, "searches/round-2/best.json").read_text()) == [1, 2, 3]


def test_after_a_search_in_vain_auto_goes_on_as_it_would_have(solve, simulator, workspace):
    asking = attempt("Nothing is proved.", "open") + f"\n{ERRAND}"
    simulator.script = in_turn(solver=[asking], programmer=[giving([1])] * 4)
    report = solve(strategy="auto", verify=True)
    assert (report.stopped_by, roles(report).count("solver"), roles(report).count("programmer")) == (
        "no progress",
        1,
        4,
    )
    assert report.outcome == "unresolved"
    assert "proves nothing about whether a better object exists" in Path(report.folder, "notes.md").read_text()
    assert workspace.resume(report.run).calls == report.calls


def test_a_route_hands_a_search_over_and_its_next_explorer_is_told(solve, simulator):
    simulator.script = in_turn(
        explorer=[exploration() + ERRAND, exploration(claim("Lemma", "It fails.", "It does."))],
        programmer=[giving([1, 2, 3])] * 2,
    )
    report = solve(strategy="routes", verify=True, rounds=2, provers=1)
    first, second = asked(simulator, "explorer")
    (found,) = (each for each in report.claims if each.verified_by)
    assert "<find " in first
    assert f"A proof may cite {found.claim}" in second
    assert "assessor" not in roles(report)
    assert report.routes[0].spend_usd > report.by_role["explorer"].cost_usd + report.by_role["programmer"].cost_usd


def test_routes_buy_no_search_once_the_problem_is_settled_or_two_have_been_in_vain(solve, simulator):
    settling = exploration(claim("Theorem", "It holds.", "By induction.", settles="problem")) + ERRAND
    simulator.script = in_turn(explorer=[settling])
    report = solve(strategy="routes", verify=True, provers=1)
    assert (report.outcome, "formulator" in roles(report)) == ("proved", False)
    simulator.script = in_turn(explorer=[exploration() + ERRAND] * 3, programmer=[program("return []\nyield")] * 8)
    report = solve(strategy="routes", verify=True, rounds=3, provers=1, text="Is every set small?")
    assert (report.outcome, roles(report).count("formulator"), roles(report).count("assessor")) == ("unresolved", 2, 1)
    assert "<find " not in asked(simulator, "explorer")[-1]
