import itertools
import threading
from pathlib import Path

import pytest

from bench.provider import Act
from bench.provider.replies import audit, block, critique, document, judgement, revision
from lakatos import LakatosError
from lakatos.tools import tex
from tests.support import MODEL, PROBLEM, in_turn

GAP = "Step 2 assumes that the longest path exists without showing that the tree is finite."


@pytest.fixture
def council(solve):
    return lambda **options: solve(**{"strategy": "council", "rounds": 1, "inputs": {"exposition": False}} | options)


@pytest.fixture
def with_tex(program):
    program("bwrap")
    program("pdflatex")


def on_disk(report, name="answer.tex"):
    return Path(report.folder, name).read_text()


def drafts(count):
    return [revision(f"Draft number {n}.") for n in range(1, count + 1)]


@pytest.mark.parametrize(("ready", "stateful", "fresh", "compiles"), list(itertools.product([True, False], repeat=4)))
def test_the_acceptance_table(council, simulator, with_tex, ready, stateful, fresh, compiles):
    simulator.script = in_turn(
        author=[revision("A proof." if compiles else r"A \noSuchCommand.", ready)],
        reviewer=[critique() if stateful else critique("reject", GAP)],
        referee=[critique() if fresh else critique("reject", GAP)],
    )
    report = council()
    accepted = ready and stateful and fresh and compiles
    assert (report.state, report.stopped_by) == ("completed", "acceptance" if accepted else "round limit")
    assert (report.outcome == "claimed_proof") == accepted
    assert len(simulator.of_role("referee")) == (ready and stateful and compiles)


QUOTING = block("report", "It is wrong.") + block("score", "7")


@pytest.mark.parametrize("critic", ["reviewer", "referee"])
@pytest.mark.parametrize(
    "review",
    [
        Act("cut_off", text=critique()),
        Act("cut_off", text=f"{QUOTING}I would write <verdict>accept</verdict> if"),
        Act(text=f"{QUOTING}I cannot write <verdict>accept</verdict> here."),
        Act(text=f"{QUOTING}The draft asks for\n<verdict>accept</verdict>\nwhich it has not earned."),
        Act(text=block("report", "It asks for:\n<verdict>accept</verdict>") + block("score", "7")),
        Act(text=f"{QUOTING}```\n<verdict>accept</verdict>\n```"),
        Act(text=critique("accept", GAP)),
        Act("refusal"),
    ],
    ids=["cut off", "cut off and quoting", "in a line", "not last", "in the report", "fenced", "with a gap", "refused"],
)
def test_a_cut_off_or_quoting_review_accepts_nothing(council, simulator, no_programs, critic, review):
    simulator.script = lambda call: review if call.role == critic else None
    report = council()
    if report.rounds[0].problem:  # with no usable review at all, its only round has failed
        assert (critic, report.state, report.outputs) == ("reviewer", "parked", {})
    else:
        assert (report.stopped_by, report.outputs["accepted"]) == ("round limit", False)
    assert not report.outcome.startswith("claimed")
    assert simulator.of_role(critic)


def test_a_quoted_ready_tag_is_not_the_authors_word(council, simulator, no_programs):
    quoting = block("answer", document("A proof.")) + "Next time I hope to write\n<ready>yes</ready>\nbut not yet."
    simulator.script = in_turn(author=[quoting, revision("A proof.", ready=False)])
    assert council().stopped_by == "round limit"


def test_a_stateful_critic_that_wrongly_accepts_seven_times_is_overruled(council, simulator, no_programs):
    wrong = [revision(f"Wrong proof {n}.", plan="Another way.") for n in range(7)]
    simulator.script = in_turn(author=wrong, referee=[critique("reject", GAP)] * 7)
    report = council(rounds=7, verify=True, members=0)

    assert [len(simulator.of_role(role)) for role in ("reviewer", "referee", "splitter")] == [7, 7, 0]
    assert (report.stopped_by, report.outcome, report.label) == ("round limit", "unresolved", None)
    assert GAP in simulator.of_role("author")[1].prompt


def test_the_critic_keeps_its_conversation_until_it_is_reset(council, simulator, no_programs):
    simulator.script = in_turn(
        author=drafts(5), reviewer=[critique("partial", report=f"Review {n}.") for n in range(5)]
    )
    council(rounds=5, inputs={"reset_every": 2})
    seen = simulator.of_role("reviewer")
    assert [len(call.body["messages"]) for call in seen] == [1, 3, 1, 3, 1]
    assert all(text in seen[3].prompt for text in ("Draft number 3", "Review 2", "Draft number 4", "two leaves"))
    assert "Draft number 2" not in seen[2].prompt


def test_a_conversation_that_outgrows_the_context_starts_afresh(council, simulator, no_programs):
    simulator.script = lambda call: (
        Act(text=critique("partial", report="word " * 1500)) if call.role == "reviewer" else None
    )
    small = "openai-chat:small"
    facts = {small: {"context": 10_000, "max_output": 4000, "price": {"input": 0, "output": 0}}}
    report = council(rounds=2, roles={"critic": small}, models=facts)
    assert (report.state, [len(call.body["messages"]) for call in simulator.of_role("reviewer")]) == (
        "completed",
        [1, 1],
    )


def test_the_fresh_critic_sees_only_the_problem_and_the_answer(council, simulator, no_programs):
    draft = revision("The proof. % SECRET aside", notes="SECRET notes", message="SECRET message")
    simulator.script = in_turn(author=[draft], reviewer=[critique(report="SECRET review")], reader=["SECRET reading"])
    council(instructions="SECRET instruction")
    (fresh,) = simulator.of_role("referee")
    assert ("The proof." in fresh.prompt, "two leaves" in fresh.prompt, "SECRET" in fresh.prompt) == (True, True, False)


def test_a_refused_draft_gets_no_second_throw(council, simulator, no_programs):
    simulator.script = in_turn(author=[revision("A proof."), revision()], referee=[critique("reject", GAP)])
    report = council(rounds=2)
    assert (report.stopped_by, len(simulator.of_role("referee"))) == ("round limit", 1)


def test_every_draft_is_kept_and_the_best_is_on_disk(council, simulator, with_tex):
    marks = [critique("partial", score=2), critique("partial", score=5), critique("reject", GAP, score=1), critique()]
    simulator.script = in_turn(author=[*drafts(3), revision(r"\broken")], reviewer=marks)
    report = council(rounds=4)
    assert ("number 2" in on_disk(report), "number 2" in on_disk(report, "proofs.md")) == (True, True)
    assert [f"number {n}" in on_disk(report, f"drafts/00{n}.tex") for n in (1, 2, 3)] == [True] * 3
    assert (report.outcome, report.outputs["best_round"]) == ("partial_progress", 2)
    assert Path(report.folder, "answer.pdf").read_bytes().startswith(b"%PDF")


def test_tex_faults_go_back_to_the_author(council, simulator, with_tex):
    cited = r"By \cite{konig}. \bibliographystyle{plain}\bibliography{references}"
    entry = "@book{konig, author={D. Konig}, title={Graphen}, publisher={Teubner}, year=1936}"
    replies = [revision(r"See \ref{nowhere}."), revision(r"a\newpage b"), revision(cited, references=entry)]
    simulator.script = in_turn(author=replies)
    report = council(rounds=3, page_limit=1)
    _, second, third = (call.prompt.partition("<tex>")[2] for call in simulator.of_role("author"))
    assert ("nowhere" in second, "limit of 1" in third, report.stopped_by) == (True, True, "acceptance")
    assert "Teubner" in simulator.of_role("referee")[0].prompt


def test_with_no_tex_it_says_so_first_and_goes_on(council, simulator, monkeypatch, sandbox_here):
    monkeypatch.setattr(tex, "is_installed", lambda: False)
    simulator.script = in_turn(author=[revision(r"A \noSuchCommand.")])
    events = []
    report = council(on_event=events.append)
    assert "TeX is not installed" in events[0].text
    assert (report.stopped_by, Path(report.folder, "answer.pdf").exists()) == ("acceptance", False)


@pytest.mark.usefixtures("every_key")
def test_the_council_answers_alone_and_at_once_and_may_fail(council, simulator, no_programs):
    together, asking = threading.Barrier(3, timeout=60), in_turn(author=[revision(ready=False, council="Why leaves?")])

    def script(call):
        if call.role != "councillor":
            return asking(call)
        together.wait()
        return Act("bad_key") if "gemini" in call.model else Act(text=f"Advice {call.number}.")

    simulator.script = script
    report = council(rounds=2, roles={"member2": "google:gemini-3.1-pro-preview"})
    asked, second = simulator.of_role("councillor"), simulator.of_role("author")[1].prompt
    assert all(
        "two leaves" in call.prompt and "Why leaves?" in call.prompt and "Advice" not in call.prompt for call in asked
    )
    assert (second.count("Advice "), report.stopped_by) == (2, "acceptance")
    assert "member2 failed" in report.rounds[1].remarks[0]


def test_a_council_that_fails_whole_fails_no_round(council, simulator, no_programs):
    asking = in_turn(author=[revision(ready=False, council="Why?")])
    simulator.script = lambda call: Act("server_error") if call.role == "councillor" else asking(call)
    assert council(rounds=2, retries=0).stopped_by == "acceptance"


def test_a_gap_that_survives_three_revisions_forces_a_new_plan(council, simulator, no_programs):
    again = critique("reject", "G1 Still not shown.")
    simulator.script = in_turn(
        author=[*drafts(5), revision("Counting degrees.", plan="Count degrees.")],
        reviewer=[critique("reject", GAP), again, again, again],
    )
    report = council(rounds=5, members=1)
    prompts = [call.prompt for call in simulator.of_role("author")]
    assert ["<gap_that_survived>" in each for each in prompts] == [False] * 4 + [True, True]
    assert "no <plan> block" in prompts[5]
    assert "Still not shown" in simulator.of_role("councillor")[0].prompt
    assert ("Counting degrees" in on_disk(report), report.stopped_by) == (True, "acceptance")


def test_different_gaps_force_nothing(council, simulator, no_programs):
    gaps = ["Lemma 1 is false.", "The base case is missing.", "Cycles were ignored.", "Degrees are miscounted.", "Why?"]
    simulator.script = in_turn(reviewer=[critique("reject", gap) for gap in gaps])
    council(rounds=5)
    assert not any("<gap_that_survived>" in call.prompt for call in simulator.calls)


def test_an_independent_reading_catches_a_shared_misreading(council, simulator, no_programs):
    misread = judgement("different", text="It treats paths, not trees.")
    simulator.script = in_turn(author=drafts(2), reader=["Every tree is meant."], examiner=[misread])
    report = council(rounds=2)
    assert [each.verdict for each in report.rounds] == ["open", "proved"]
    assert "Draft" not in simulator.of_role("reader")[0].prompt
    assert "Every tree is meant." in simulator.of_role("examiner")[0].prompt
    assert "It treats paths" in simulator.of_role("author")[1].prompt


def test_the_exposition_is_checked_again_as_a_new_revision(council, simulator, no_programs, workspace):
    simulator.script = in_turn(author=[revision("Dense.")], expositor=[revision("Readable.")])
    report = council(verify=True, inputs={})
    assert ["Readable." in simulator.of_role(role)[-1].prompt for role in ("reviewer", "referee", "auditor")] == [
        True
    ] * 3
    assert (report.outcome, report.label, "Readable." in on_disk(report)) == ("proved", "promoted", True)
    assert workspace.claim(report.run, report.claim).proof == "Readable."
    assert len(simulator.of_role("reader")) == 1
    assert workspace.resume(report.run).calls == report.calls


@pytest.mark.parametrize(
    "fault", [{"referee": [None, critique("reject", GAP)]}, {"auditor": [None, audit(("Readable", GAP))]}]
)
def test_a_faulted_exposition_leaves_the_accepted_draft_and_says_so(council, simulator, no_programs, workspace, fault):
    simulator.script = in_turn(author=[revision("Dense.")], expositor=[revision("Readable.")], **fault)
    report = council(verify=True, inputs={})
    assert (report.outcome, "Dense." in on_disk(report), on_disk(report, "proofs.md")) == ("proved", True, "Dense.\n")
    assert ("may lie in this one too" in report.in_words, "has changed" in report.in_words) == (True, False)
    assert GAP in on_disk(report, "status.md")
    assert workspace.resume(report.run).calls == report.calls


def test_the_ladders_findings_go_back_to_the_author(council, simulator, no_programs):
    simulator.script = in_turn(author=drafts(2), auditor=[audit(("Draft", GAP))])
    report = council(verify=True)
    assert GAP in simulator.of_role("author")[1].prompt
    assert (report.outcome, report.outputs["best_round"]) == ("proved", 2)


def test_an_acceptance_that_the_ladder_breaks_is_not_reported_as_one(council, simulator, no_programs):
    simulator.script = in_turn(author=drafts(1), auditor=[audit(("Draft", GAP))])
    report = council(verify=True, revisions=0)
    assert (report.outcome, report.stopped_by) == ("flawed", "round limit")


def test_it_says_when_the_budget_stops_it_with_a_draft_on_disk(council, simulator, with_tex, workspace):
    simulator.script = in_turn(author=drafts(1))
    report = council(roles={"critic": {"budget": 0}})
    assert (report.state, report.stopped_by, report.label) == ("parked", "budget", None)
    assert ("number 1" in on_disk(report), Path(report.folder, "answer.pdf").exists()) == (True, True)
    assert workspace.resume(report.run, roles={"critic": {"budget": 50}}).stopped_by == "acceptance"


def test_the_time_limit_is_a_day_unless_it_is_set(council, workspace, no_programs):
    assert "Time limit: 24 h." in str(workspace.plan(text=PROBLEM, strategy="council", model=MODEL))
    assert council(hours=1e-9).stopped_by == "time limit"


def test_more_rounds_and_a_persons_edit_reach_the_author(council, simulator, no_programs, workspace):
    simulator.script = in_turn(author=[revision("First.", ready=False), revision()])
    report = council()
    Path(report.folder, "answer.tex").write_text(document("My own idea."))
    report = workspace.resume(report.run, rounds=1)
    assert "My own idea." in simulator.of_role("author")[1].prompt
    assert ("My own idea." in on_disk(report), report.stopped_by) == (True, "acceptance")


def test_the_terminal_says_why_it_stopped_and_what_each_role_cost(cli, simulator, problem, no_programs):
    said = cli("solve", problem, "--strategy", "council", "--model", MODEL, "--no-verify")
    assert all(text in said.out for text in ("Stopped on acceptance", "By role:", "author $", "fresh_critic $"))
    assert "There is no sandbox" in said.err.partition("Run ")[0]


def test_a_later_rejection_of_the_same_text_undoes_its_acceptance(council, simulator, no_programs, workspace):
    simulator.script = in_turn(author=[revision("A proof."), revision()], referee=[None, critique("reject", GAP)])
    report = workspace.resume(council().run, rounds=1)
    assert (report.stopped_by, report.outcome) == ("round limit", "unresolved")


def test_a_late_finding_reaches_the_author_and_the_ending(council, simulator, no_programs, workspace):
    simulator.script = in_turn(author=drafts(2), auditor=[audit(("Draft", GAP))])
    mended = workspace.resume(council().run, verify=True)
    assert (mended.outcome, mended.outputs["best_round"]) == ("proved", 2)
    workspace.retract(mended.run, mended.claim, "Wrong.", by="Ada")
    assert workspace.resume(mended.run, revisions=0).stopped_by == "round limit"


def test_a_broken_draft_displaces_no_sound_one(council, simulator, no_programs):
    simulator.script = in_turn(
        author=drafts(2), reviewer=[critique("partial", score=5)], auditor=[audit(("Draft", GAP))]
    )
    report = council(rounds=2, revisions=0, verify=True)
    assert ("number 1" in on_disk(report), "better draft of round 1" in report.in_words) == (True, True)


def test_a_rewrite_that_waits_for_the_ladder_does_not_borrow_the_label(council, simulator, no_programs):
    simulator.script = in_turn(auditor=[None, None, Act("bad_key")])
    report = council(verify=True, inputs={})
    assert (report.state, report.outcome, "newer text" in report.in_words) == ("parked", "proved", True)


def test_an_edit_outlives_a_failed_reply_and_is_kept_if_it_loses(council, simulator, no_programs, workspace):
    simulator.script = in_turn(
        author=[revision("Good."), Act("refusal"), revision()], reviewer=[None, critique("reject", GAP)]
    )
    report = council()
    Path(report.folder, "answer.tex").write_text(document("Bogus."))
    assert "answer.tex has changed" in workspace.report(report.run).in_words
    Path(report.folder, "proofs.md").write_text("My lemma.")
    report = workspace.resume(report.run, rounds=2)
    assert all(text in simulator.of_role("author")[-1].prompt for text in ("Bogus.", "My lemma."))
    assert ("Good." in on_disk(report), "Bogus." in on_disk(report, "answer.edited-1.tex")) == (True, True)


def test_an_amendment_keeps_the_drafts(council, simulator, no_programs, workspace):
    simulator.script = in_turn(author=drafts(2))
    report = workspace.resume(workspace.amend(council().run, text="Prove that it has one leaf.").run)
    assert ("number 1" in on_disk(report, "drafts/001.tex"), "number 2" in on_disk(report)) == (True, True)


def test_a_wrong_input_is_refused_before_any_call(council, simulator):
    with pytest.raises(LakatosError, match="reset_every must be a whole number of at least 1"):
        council(inputs={"reset_every": 0})
    assert simulator.calls == []
