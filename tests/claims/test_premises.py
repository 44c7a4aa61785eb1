"""One run builds on the promoted claims of another, and falls with them."""

import contextlib
from dataclasses import asdict
from pathlib import Path

import pytest

from bench.provider.replies import audit, claim, exploration, revision
from lakatos import LakatosError, Workspace
from lakatos.store import shared_facts
from lakatos.store.book_rows import Row
from lakatos.trust import Book, Rejected, standings
from lakatos.trust.facts import Claim, Retraction
from tests.bundles import members
from tests.support import MODEL, in_turn
from tests.tree_proof import GAP, PROOF, SPLIT, STATEMENT, WHOLE, labels
from tests.trust.histories import PEOPLE, Author


@pytest.fixture
def first(check, simulator):
    simulator.script = in_turn(splitter=[SPLIT])
    return check(PROOF)


@pytest.fixture
def build(workspace, simulator, tmp_path):
    """Check a one-line proof of a new problem, which cites the result of another run."""

    def run(name, on, where=workspace, **script):
        (tmp_path / f"{name}.md").write_text(f"Prove the {name} corollary.")
        (tmp_path / "short.md").write_text(f"The {name} one is immediate from {on.claim}.")
        simulator.script = in_turn(splitter=[claim(name, f"The {name} corollary holds.", lines="1")], **script)
        return where.check(f"{name}.md", "short.md", model=MODEL, premises=f"{on.run}/{on.claim}")

    return run


def test_a_ruling_reaches_every_run_that_is_built_on_the_claim(either_database, first, build, workspace, cli):
    second = build("second", first)
    third = build("third", second)
    every = (first, second, third)
    assert [each.outcome for each in every] == ["proved"] * 3
    assert (second.claims[0].premises, second.by_role["auditor"].calls) == ([first.claim], 1)

    foreseen = workspace.plan_objection(first.run, "Lemma 1", "Ada")
    objected = cli("object", first.run, "Lemma 1", "Why?", "--by", "Ada", "--json").json["changes"]
    assert [(each["title"], each["after"], each["runs"]) for each in objected] == [
        ("Lemma 1", "verifier-backed", [first.run]),
        ("Theorem", "verifier-backed", [first.run, second.run]),
        ("second", "verifier-backed", [second.run, third.run]),
        ("third", "verifier-backed", [third.run]),
    ]
    assert list(map(asdict, foreseen)) == objected
    assert all("## C-" not in Path(each.folder, "PROVED.md").read_text() for each in every)
    workspace.withdraw_objection(third.run, first.claims[0].claim, "Ada")  # from the far end
    assert [workspace.report(each.run).outcome for each in every] == ["proved"] * 3

    assert f"promoted -> candidate  {third.run}" in cli("retract", first.run, "Theorem", "It is false.").out
    assert [workspace.report(each.run).outcome for each in every] == ["flawed"] * 3
    assert "Theorem: retracted" in Path(second.folder, "status.md").read_text()


def test_findings_keep_their_meaning_under_another_books_numbers(check, simulator, build, workspace):
    simulator.script = in_turn(splitter=[WHOLE, WHOLE], auditor=[audit(GAP)])
    check(PROOF)
    mended = check(PROOF.replace("further", "second"))
    second = build("second", mended, auditor=[audit(("immediate", "It is not."))])
    assert [(each.label, each.attempts) for each in second.premises] == [("promoted", 2)]

    workspace.object_to(mended.run, mended.claim, "Why?", "Ada")  # the second finding there, and the third here
    workspace.withdraw_objection(mended.run, mended.claim, "Ada")
    after = workspace.report(second.run)
    assert (after.premises[0].label, [each.text for each in after.findings]) == ("promoted", ["It is not."])


def test_two_problems_can_lend_to_each_other(first, build, workspace, simulator, check):
    second = build("second", first)
    simulator.script = in_turn(splitter=[claim("Back", "Leaves abound.", lines="1")])
    back = check(f"Use {second.claim}.", premises=[second.run])
    assert back.label == "promoted"
    assert len(workspace.retract(back.run, first.claim, "No.", "Ada")) == 3


@pytest.mark.parametrize(
    ("strategy", "shown"),
    [
        ("direct", ["solver"]),
        ("rounds", ["prover", "verifier"]),
        ("routes", ["coordinator", "explorer"]),
        ("council", ["author", "councillor", "reviewer", "referee"]),
    ],
)
def test_the_models_are_shown_the_premises(first, simulator, cli, no_programs, strategy, shown):
    simulator.script = in_turn(author=[revision(ready=False, council="How?")])
    simulator.calls.clear()
    sizes = () if strategy == "direct" else ("--rounds", 2 if strategy == "council" else 1)
    how = ("--strategy", strategy, "--model", MODEL, "--no-verify", *sizes)
    ran = cli("solve", "-", "--premise", first.run, *how, stdin=b"Prove that trees are planar.")
    assert f"{first.run}/{first.claim}" in ran.err
    for role in shown:
        assert all(each in simulator.of_role(role)[0].prompt for each in (first.claim, STATEMENT))


def test_a_fork_keeps_its_premises_and_is_told_when_one_has_fallen(first, solve, workspace, simulator):
    run = solve(text="Prove that trees are planar.", premises=[f"{first.run}/Theorem"]).run
    workspace.retract(first.run, "Theorem", "It is false.", "Ada")
    assert [each.label for each in workspace.fork(run, rounds=1).premises] == ["retracted"]
    assert "Theorem (retracted)" in simulator.of_role("prover")[-1].prompt


def test_a_counterexample_to_a_premise_suspends_it_where_it_came_from(first, solve, workspace, simulator):
    simulator.script = in_turn(explorer=[exploration(claim("No", proof="Take a cycle.", refutes=first.claim))])
    solve(text="Prove that trees are planar.", strategy="routes", rounds=1, provers=1, verify=True, premises=first.run)
    assert workspace.report(first.run).outcome == "contradictory"


def test_only_a_citable_claim_can_be_offered(first, solve, workspace, simulator):
    workspace.object_to(first.run, "Lemma 1", "Why?", "Ada")
    simulator.calls.clear()
    for name, said in {
        first.run: "no promoted claim",
        f"{first.run}/Theorem": "is verifier-backed in",
        f"{first.run}/Corollary": "is no claim",
        "absent/Theorem": "has no run",
    }.items():
        with pytest.raises(LakatosError, match=said):
            solve(text="Prove that trees are planar.", premises=[name])
    assert (simulator.calls, len(workspace.runs())) == ([], 1)


def test_a_bundle_carries_its_premises_and_they_can_be_offered_once_checked(first, build, workspace, tmp_path):
    file = workspace.export(build("second", first).run, formats=["bundle"]).files["bundle"]
    assert b"close a cycle" in members(file)["index.html"]
    referee = Workspace(tmp_path / "referee")
    opened = referee.open_bundle(file)
    assert [(each.title, each.label, each.senders_label) for each in opened.premises] == [
        ("Theorem", "candidate", "promoted")
    ]
    with pytest.raises(LakatosError, match="is candidate in"):
        build("third", opened, referee)

    assert labels(referee.recheck(opened.run, model=MODEL)) == ["promoted"] * 3
    third = build("third", opened, referee)
    assert (third.outcome, third.imported) == ("proved", None)
    referee.retract(opened.run, first.claims[0].claim, "It is false.", "Emmy")
    assert (referee.report(third.run).outcome, referee.report(opened.run).imported.outcome) == ("flawed", "proved")


def random_history(seed):
    author, book, history = Author(seed), Book(), []
    while len(history) < 40:
        for fact in author.facts(history):
            with contextlib.suppress(Rejected):
                book = book.plus(fact)
                history.append(fact)
    return history


def test_a_lent_claim_has_the_same_standing_in_both_books_on_random_histories():
    def book_of(rows):
        return Book().plus(*(row.item for row in rows))

    def summary(standing):
        return standing.label, len(standing.findings), standing.attempts, standing.broken

    own = Claim("Another matter.", "Clear.")
    compared = 0
    for seed in range(150):
        lender = [Row("", "", 0, fact, origin=str(n)) for n, fact in enumerate(random_history(seed))]
        borrower = [Row("", "", 0, own, origin="own"), Row("", "", 0, Retraction(own.id, "No.", PEOPLE[0]), origin="r")]
        offered = list(book_of(lender[:15]).entries)[-1:]
        for end in (15, 25, len(lender)):
            borrower += shared_facts.missing(book_of(lender[:end]), lender[:end], book_of(borrower), borrower, offered)
            there, here = standings(book_of(lender[:end])), standings(book_of(borrower))
            for lent in here.keys() - {own.id}:
                assert summary(here[lent]) == summary(there[lent]), seed
                compared += 1
    assert compared > 1000


def test_a_senders_counterexample_is_not_washed_out_by_checking_again(first, solve, workspace, simulator, tmp_path):
    simulator.script = in_turn(explorer=[exploration(claim("No", proof="Take a cycle.", refutes=first.claim))])
    solve(text="Prove that trees are planar.", strategy="routes", rounds=1, provers=1, verify=True, premises=first.run)
    referee = Workspace(tmp_path / "referee")
    opened = referee.open_bundle(workspace.export(first.run, "sent.zip").files["bundle"])
    assert opened.imported.label == "suspended"
    with pytest.raises(LakatosError, match="open findings"):
        referee.endorse(opened.run, "Theorem", "Ada")
    again = {each.title: each.label for each in referee.recheck(opened.run, model=MODEL).claims}
    assert again == {"Lemma 1": "promoted", "Theorem": "verifier-backed", "No": "verifier-backed"}


def test_an_unchecked_result_is_told_of_a_fallen_premise(first, solve, workspace):
    run = solve(text="A corollary.", strategy="direct", premises=f"{first.run}/Theorem").run
    workspace.retract(first.run, "Theorem", "It is false.", "Ada")
    workspace.export(run, "note.md")
    assert f"no longer citable: {first.claim} (retracted)" in Path("note.md").read_text()
