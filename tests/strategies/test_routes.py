"""`routes`, with a scripted coordinator, explorers and checkers."""

import re
from pathlib import Path

import pytest

from bench import scale
from bench.provider import Act
from bench.provider.replies import assessment, audit, block, claim, exploration, new_route, plan, ruling
from lakatos import LakatosError
from lakatos.strategies.routes.briefs import nearest
from tests.support import faulting, in_turn

GAP = ("hand-waving", "THE-GAP")
STALL = exploration(notes="MY-DRAFT", gap="The hard lemma.", obstruction="Odd cycles get in the way.")


@pytest.fixture
def routes(solve):
    return lambda **options: solve(**{"strategy": "routes", "verify": True} | options)


def page(report, name):
    return Path(report.folder, name).read_text()


def fund(route):
    return block("fund", "Go on.", route=route)


def established(call):
    return re.findall(r"^<established_C-\w+>\n(.*)", call.prompt, re.M)


def handle_of(call, statement):
    return re.search(rf"^<established_(C-\w+)>\n{statement}", call.prompt, re.M)[1]


def story(call, seen):
    """Wave 1 proves a wrong lemma, wave 2 builds two storeys on it, and wave 3 finds a counterexample to it."""
    seen[call.role] = turn = seen.get(call.role, 0) + 1
    if call.role == "coordinator":
        return plan(
            [new_route("Parity."), new_route("Use the lemma."), new_route("Attack.", "counterexample"), fund("R2")][
                turn - 1
            ]
        )
    if call.role != "explorer":
        return None
    if turn == 1:
        return exploration(claim("Lemma A", "WRONG-LEMMA", "By hand-waving.", settles="route"))
    if turn == 2:
        first = claim("Lemma B", "FIRST-STOREY", f"By {handle_of(call, 'WRONG-LEMMA')}.")
        return exploration(first, claim("Lemma C", "SECOND-STOREY", "By Lemma B.", settles="route"))
    if turn == 3:
        wrong = handle_of(call, "WRONG-LEMMA")
        return exploration(claim("Star", proof=f"The star violates {wrong}.", refutes=wrong, settles="route"))
    return STALL


@pytest.mark.parametrize("rematch_finds_the_error", [True, False])
def test_a_wrong_lemma_is_promoted_built_upon_and_refuted_and_every_dependent_falls(
    routes, simulator, workspace, rematch_finds_the_error
):
    seen = {}

    def script(call):
        is_rematch = "<opposing_argument>" in call.prompt and "<statement>\nWRONG-LEMMA" in call.prompt
        return Act(text=audit(GAP) if is_rematch and rematch_finds_the_error else story(call, seen))

    simulator.script = script
    built = routes(rounds=2)
    assert [each.label for each in built.claims] == ["promoted"] * 3
    assert all(name in page(built, "PROVED.md") for name in ("WRONG-LEMMA", "FIRST-STOREY", "SECOND-STOREY"))
    assert [each.status for each in built.routes] == ["closed", "closed"]

    report = workspace.resume(built.run, rounds=1)
    assert any(said.startswith("Contradiction") for said in report.news)
    if not rematch_finds_the_error:
        assert [each.label for each in report.claims] == ["suspended", "candidate", "candidate", "suspended"]
        assert ("Suspended" in report.in_words, "## C-" in page(report, "PROVED.md")) == (True, False)
        workspace.retract(report.run, "Lemma A", "The star is right.", by="Ada")
    report = workspace.resume(built.run, rounds=1)

    assert [each.label for each in report.claims] == ["refuted", "candidate", "candidate", "promoted"]
    assert re.findall(r"^## C-\w+: (.*)", page(report, "PROVED.md"), re.M) == ["Star"]
    assert "## R2 (proof): open" in page(report, "REGISTRY.md")
    assert f"**News:** {report.claims[0].claim} is refuted" in page(report, "REGISTRY.md")
    coordinator, explorer = (
        simulator.of_role("coordinator")[-1],
        next(c for c in simulator.of_role("explorer")[3:] if "Use the lemma." in c.prompt),
    )
    for call in (coordinator, explorer):
        assert established(call) == ["The following statement is false."]
        assert f"{report.claims[0].claim} is refuted" in call.prompt
    assert "<not_established>\nSECOND-STOREY" in explorer.prompt


def test_a_resumed_run_sees_todays_labels_in_a_call_that_it_had_already_drafted(routes, simulator, workspace):
    seen = {}

    def script(call):
        is_second = call.role == "explorer" and len(simulator.of_role("explorer")) >= 2
        return Act("bad_key") if is_second else Act(text=story(call, seen))

    simulator.script = script
    report = routes(rounds=2)
    assert (report.waiting_for, established(simulator.calls[-1])) == ("key", ["WRONG-LEMMA"])
    workspace.retract(report.run, "Lemma A", "It is false.", by="Ada")

    workspace.resume(report.run)
    assert (len(simulator.of_role("coordinator")), simulator.calls[-1].role, established(simulator.calls[-1])) == (
        2,
        "explorer",
        [],
    )


def test_a_paid_job_is_not_bought_again_because_a_label_has_changed(routes, simulator, workspace):
    seen = {}

    def script(call):
        is_second = call.role == "explorer" and len(simulator.of_role("explorer")) == 2
        return Act("failed_polls" if is_second else None, text=story(call, seen))

    simulator.script = script
    report = routes(rounds=2, model="openai:gpt-6.2-astra", retries=0)
    workspace.retract(report.run, "Lemma A", "It is false.", by="Ada")

    done = workspace.resume(report.run, retries=5)
    assert (len(simulator.of_role("explorer")), len(simulator.of_role("auditor"))) == (2, 1)
    assert [each.label for each in done.claims] == ["retracted", "candidate", "candidate"]


def test_explorers_see_no_other_drafts_and_a_failed_audit_goes_back_to_its_route(routes, simulator):
    def script(call):
        if call.role == "coordinator":
            return Act(text=plan(new_route("ALPHA"), new_route("BETA")) if call.number == 1 else plan(fund("R2")))
        if call.role == "explorer" and "Mechanism: ALPHA" in call.prompt:
            recheck = block("recheck", "It holds.")
            first = claim("Lemma A", "UNPROVED", "By hand-waving.", more=recheck)
            return Act(text=exploration(first, notes="ALPHA-DRAFT"))
        return Act(text={"explorer": STALL, "auditor": audit(GAP)}.get(call.role))

    simulator.script = script
    report = routes(rounds=2)
    alpha, beta = sorted(simulator.of_role("explorer")[2:], key=lambda call: "Mechanism: BETA" in call.prompt)

    assert all(text in alpha.prompt for text in ("THE-GAP", "ALPHA-DRAFT", "<not_established>\nUNPROVED"))
    assert not any(text in beta.prompt for text in ("THE-GAP", "ALPHA-DRAFT", "UNPROVED"))
    assert not any(established(call) for call in simulator.calls)
    assert (len(simulator.of_role("auditor")), report.outcome) == (1, "unresolved")


def test_an_authors_own_recheck_is_not_citable(routes, simulator):
    report = routes(verify=False, rounds=2)
    assert ({each.label for each in report.claims}, report.outcome) == ({"self-audited"}, "unresolved")
    assert not any(established(call) for call in simulator.calls)


def test_a_blocked_route_gets_no_budget_until_a_fresh_critic_accepts_something_new(routes, simulator):
    simulator.script = in_turn(
        coordinator=[
            plan(new_route("Induct on odd cycles.")),
            plan(
                fund("R1"), new_route("Induction over odd cycles, again."), block("reopen", "Try harder.", route="R1")
            ),
            plan(block("reopen", "A NEW-CONSTRUCTION.", route="R1")),
        ],
        explorer=[STALL, exploration(claim("Lemma A", "It works.", "See the construction.", settles="route"))],
        assessor=[assessment("as hard", reason="It is the problem again.")],
        critic=[ruling("same", "reason", "NOTHING-NEW")] * 2,
    )
    report = routes(rounds=3)

    assert [call.role for call in simulator.calls][:9] == [
        *("coordinator", "explorer", "assessor"),
        *("coordinator", "critic", "critic"),
        *("coordinator", "critic", "explorer"),
    ]
    assert all("Odd cycles get in the way." in call.prompt for call in simulator.of_role("critic"))
    assert "NOTHING-NEW" in simulator.of_role("coordinator")[2].prompt
    assert "NEW-CONSTRUCTION" in simulator.of_role("explorer")[1].prompt
    assert [(each.id, each.status) for each in report.routes] == [("R1", "closed")]


def test_a_critic_that_fails_lets_nothing_through_and_idle_waves_end_the_run(routes, simulator):
    def script(call):
        texts = {"coordinator": plan(new_route("The same.")), "explorer": STALL, "assessor": assessment("dead")}
        if call.role != "critic":
            return Act(text=texts[call.role])
        # Only in its first wave: failing twice would park the run.
        return Act("cut_off") if len(simulator.of_role("coordinator")) == 2 else Act(text=ruling("same", "reason"))

    simulator.script = script
    report = routes()

    assert (report.state, len(simulator.of_role("explorer")), len(simulator.of_role("coordinator"))) == (
        "completed",
        1,
        3,
    )
    assert all(text in page(report, "FAILED.md") for text in ("R1", "The hard lemma.", "a failure of method", "Spend"))
    assert "two leaves" in page(report, "STATEMENT.md")


def test_evidence_against_the_statement_starts_a_counterexample_search(routes, simulator):
    simulator.script = in_turn(
        coordinator=[plan(new_route("Induct.")), plan(fund("R1"))],
        explorer=[STALL, exploration(claim("Example", "The triangle has no leaf.", "Count.", settles="problem"))],
        assessor=[assessment("as hard", "evidence")],
        judge=[block("comparison", "It denies it.") + block("side", "refutes") + block("extent", "full")],
    )
    report = routes(provers=1)

    search = simulator.of_role("explorer")[1].prompt
    assert all(text in search for text in ("Kind: counterexample", "<blocked_route>\nR1"))
    assert (report.outcome, report.label, report.routes[0].stall) == ("refuted", "promoted", "evidence")
    own = sum(call.billed_usd for call in simulator.calls if call.role not in ("coordinator", "reader"))
    assert len(simulator.of_role("critic")) == 1
    assert sum(each.spend_usd for each in report.routes) == pytest.approx(own)


def test_a_route_that_promotes_nothing_is_blocked_however_hopeful_its_assessor(routes, simulator):
    simulator.script = in_turn(coordinator=[plan(new_route("Induct.")), *[plan(fund("R1"))] * 9], explorer=[STALL] * 9)
    report = routes()
    assert (len(simulator.of_role("explorer")), report.routes[0].status) == (3, "blocked")


def test_a_claim_on_a_premise_that_does_not_exist_is_returned_to_its_route(routes, simulator):
    bad = exploration(claim("Lemma A", "So.", "By C-0123abcd."), claim("Lemma B", "Hence.", "Clear.", uses="Lemma A"))
    simulator.script = in_turn(coordinator=[plan(new_route("Induct.")), plan()], explorer=[bad, STALL])
    report = routes(rounds=2)
    assert (report.claims, "there is no such claim" in simulator.of_role("explorer")[1].prompt) == ([], True)


def test_the_run_parks_at_its_budget_goes_on_and_reports_only_what_is_significant(cli, simulator, problem):
    flags = ("--model", "openai-chat:gpt-5.5", "--strategy", "routes", "--max-tokens", 5000, "--json")
    parked = cli("solve", problem, *flags, "--budget", 0.8)
    assert (parked.json["waiting_for"], simulator.billed_usd <= 0.8) == ("budget", True)

    done = cli("resume", "--budget", 10, "--json")
    assert (done.json["outcome"], "is promoted" in done.err, "is working" in done.err) == ("proved", True, False)


def test_prompts_stay_bounded_and_hold_the_relevant_claim_among_thousands(routes, simulator, workspace):
    simulator.script = in_turn(coordinator=[plan(), plan(new_route("Use the zigzag identity."))], explorer=[STALL])
    run = routes(rounds=1).run
    scale.fill(workspace, run, needle="The zigzag identity holds.")
    report = workspace.resume(run, rounds=1)

    assert (len(report.claims), sum(len(each.premises) for each in report.claims) > 8_900) == (3_000, True)
    assert "The zigzag identity holds." in established(simulator.of_role("explorer")[0])
    assert max(len(call.prompt) for call in simulator.calls) < 40_000


def test_retrieval_takes_any_text_as_a_query():
    texts = {"a": "Planar graphs.", "b": "Prime numbers.", "c": "Knots."}
    assert nearest('graph" OR NEAR( * \\frac{x}{y} AND', texts, 2) == ["a", "c"]


@pytest.mark.parametrize("fault", ["No such words", "Proof 1."])
def test_a_second_full_answer_is_reconstructed_only_if_the_first_fails(routes, simulator, workspace, fault):
    answers = [exploration(claim("Theorem", f"Answer {n}.", f"Proof {n}.", settles="problem")) for n in (1, 2)]
    simulator.script = faulting((fault, "A gap."), then=in_turn(explorer=answers))
    report = routes()
    assert (sorted(each.label for each in report.claims), report.outcome) == (["candidate", "promoted"], "proved")
    assert (len(simulator.of_role("reconstructor")), len(report.findings)) == (1, 0)
    with pytest.raises(LakatosError, match="fits several claims"):
        workspace.endorse(report.run, "Theorem", by="Ada")


def test_one_obstruction_starts_one_search(routes, simulator):
    acts = {"explorer": STALL, "assessor": assessment("easier", "evidence"), "coordinator": plan(fund("R1"))}
    simulator.script = lambda call: Act(text=plan(new_route("Induct.")) if call.number == 1 else acts.get(call.role))
    assert [each.kind for each in routes(rounds=4).routes] == ["proof", "counterexample"]
