import ast
import copy
import itertools
import sys
import types
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from lakatos.trust import answers, book, labels, lean, quotations
from lakatos.trust.facts import (
    Check,
    Claim,
    Collation,
    External,
    Fidelity,
    Remark,
    Retraction,
    as_imported,
    handle,
    negation,
)
from tests.trust import mutants
from tests.trust.histories import GPT, NAMED, PEOPLE, TARGETS, THEOREM, Author, Scholar
from tests.trust.rules import Rules

SEEDS = range(900)
KERNEL = (book, answers, quotations, labels)  # each imports only those before it


@cache
def trial(seed):
    """The facts offered, whether each is admissible, and what the rules make of those that are."""
    author, offered, history = (Scholar if seed % 2 else Author)(seed), [], []
    while len(offered) < 45:
        for fact in author.facts(history):
            offered.append((fact, Rules(history).admits(fact)))
            history += [fact] * offered[-1][1]
    rules = Rules(history)
    expected = {c: (rules.label(c), rules.open(c), len(rules.versions(c)), rules.broken(c)) for c in rules.claims}
    return offered, rules, expected


@cache
def more_of(seed):
    rules = trial(seed)[1]
    readings = {(c, target): rules.reading(c, target) for c in rules.claims for target in TARGETS}
    return (
        {c: (rules.hold_up(c), rules.conditions(c)) for c in rules.claims},
        {c: (rules.overruled(c), rules.rests_on_a_person(c), rules.weak_premises(c)) for c in rules.claims},
        {key: (r, r and rules.uncompared(key[0], r), rules.settlement(*key)) for key, r in readings.items()},
        rules.findings_due(),
        [next(reversed(rules.vouchers(each)), None) for each in (THEOREM, NAMED)],
    )


def agree(book, answers, quotations, labels, seed):
    offered, rules, expected = trial(seed)
    empty = kept = book.Book()
    for fact, admissible in offered:
        try:
            kept, admitted = kept.plus(fact), True
        except book.Rejected:
            admitted = False
        assert admitted == admissible, fact
    assert empty == book.Book()
    found = labels.standings(kept)
    assert {c: (s.label, [f.number for f in s.findings], s.attempts, s.broken) for c, s in found.items()} == expected
    of_claims, grounds, of_answers, due, vouchers = more_of(seed)
    conditions, readings = quotations.conditions(kept), answers.fidelities(kept)
    assert {c: (labels.hold_up(kept, found, c), set(conditions[c])) for c in found} == of_claims
    raised = quotations.findings_due(kept)
    assert [(c.claim, c.external, c.kind, c.by if c.by.is_person else None) for c in raised] == due
    assert quotations.findings_due(kept.plus(*raised)) == []
    assert [quotations.checked_by(kept, each) for each in (THEOREM, NAMED)] == vouchers
    citable = {claim for claim in found if found[claim].citable}
    for claim, entry in kept.entries.items():
        assert found[claim].citable == (expected[claim][0] in ("promoted", "independently audited"))
        assert labels.is_independent("google", entry.claim.authors) == rules.families_known(claim)
        overruled = [each.number for each in labels.overruled_findings(kept, entry)]
        weak = labels.weak_premises(kept, found, claim)
        assert (overruled, labels.rests_on_a_person(kept, entry), weak) == grounds[claim]
        for target in TARGETS:
            ours = readings.get((target, entry.claim.asserts))
            settled = answers.settlement(kept, claim, ours, citable, conditions[claim])
            assert (ours, ours and set(answers.uncompared(kept, claim, ours)), settled) == of_answers[claim, target]


@cache
def twins():
    """Two claims with one handle."""
    seen = {}
    for claim in (Claim(f"Lemma {n}.", "Clear.") for n in itertools.count()):
        if (other := seen.setdefault(handle(claim.id), claim)) is not claim:
            return other, claim
    raise AssertionError


def cite_twins(book):
    citing = book.Book().plus(*twins()).with_citations(Claim("So.", f"By {handle(twins()[0].id)}."))
    assert set(citing.premises) == {each.id for each in twins()}


def test_a_handle_that_fits_two_claims_cites_both():
    cite_twins(book)


def cite_across_data(book):
    general, particular = Claim("A lemma.", "Clear."), Claim("A lemma.", "Clear.", data="one")
    kept = book.Book().plus(general, particular)
    for premise, data in ((general, "one"), (particular, "one")):
        assert len(kept.plus(Claim("So.", "By it.", (premise.id,), data=data)).entries) == 3
    for data in ("", "another"):
        with pytest.raises(book.Rejected, match=f"{handle(particular.id)}, which is about other data"):
            kept.plus(Claim("So.", "By it.", (particular.id,), data=data))


def test_a_claim_about_data_is_a_premise_only_on_that_data():
    cite_across_data(book)


def test_claims_about_other_data_neither_contradict_nor_revise_each_other():
    holds, fails = Claim("It is planar.", "Look.", data="one"), Claim(negation("It is planar."), "Look.", data="two")
    kept = book.Book().plus(holds, *passing(holds), fails, *passing(fails), same := replace(holds, data="two"))
    found = labels.standings(kept)
    assert [found[each.id].label for each in (holds, fails, same)] == ["promoted", "promoted", "refuted"]
    assert not kept.entries[same.id].earlier


def show_both_statements(book, quotations):
    for says, shown in (("Its own words.", "Its own words."), ("", "nothing.")):
        lacking = Collation(THEOREM.id, "absent", GPT, "text", "the book", says)
        (check,) = quotations.findings_due(book.Book().plus(Claim("So.", "By it.", externals=(THEOREM,)), lacking))
        assert f"As quoted: {THEOREM.statement}\n\nThe nearest in the book: {shown}" in check.findings[0].text


def test_a_finding_that_a_source_lacks_a_result_has_both_statements():
    show_both_statements(book, quotations)


def ask_referees(labels):
    known, unknown = ("openai",), ("openai", None)
    asked = [("google", "google", known), ("google", "openai", unknown)]
    idle = [("openai", "google", known), ("google", "google", unknown), (None, "google", known)]
    assert [labels.is_second_opinion(*each) for each in asked + idle] == [True] * 2 + [False] * 3


def test_a_referee_is_asked_if_it_can_raise_a_label_or_is_of_a_new_family():
    ask_referees(labels)


def test_the_kernel_agrees_with_the_rules_on_random_histories():
    for seed in SEEDS:
        agree(*KERNEL, seed)
    seen = Counter(label for seed in SEEDS for label, *_ in trial(seed)[2].values())
    assert min(seen[label] for label in labels.Label) >= 10
    settled = Counter(each[2] for seed in SEEDS for each in more_of(seed)[2].values())
    assert min(settled[each] for each in ("settled", "conditional", "unsettled")) >= 10


@pytest.mark.slow
def test_every_mutation_of_a_rule_is_caught():
    def survives(sources):
        modules = []
        with pytest.MonkeyPatch.context() as patch:
            for original, tree in sources.items():
                modules.append(types.ModuleType(original.__name__))
                patch.setitem(sys.modules, original.__name__, modules[-1])
                patch.setattr(original.__name__, modules[-1])
                exec(compile(ast.fix_missing_locations(copy.deepcopy(tree)), "mutant", "exec"), vars(modules[-1]))
        try:
            for seed in SEEDS:
                agree(*modules, seed)
            cite_twins(modules[0])
            cite_across_data(modules[0])
            ask_referees(modules[3])
            show_both_statements(modules[0], modules[2])
        except Exception:
            return False
        return True

    trees = {module: ast.parse(Path(module.__file__).read_text()) for module in KERNEL}
    assert survives(trees)
    tried = [
        (change, trees | {module: mutant}) for module, tree in trees.items() for change, mutant in mutants.of(tree)
    ]
    assert len(tried) > 400
    assert [change for change, sources in tried if survives(sources)] == []


@pytest.fixture(scope="module")
def promoted():
    """Each history's book, with each claim that is citable in it."""
    books = [book.Book().plus(*trial(seed)[1].history) for seed in SEEDS[:240:2]]
    return [(kept, kept.entries[c].claim) for kept in books for c, s in labels.standings(kept).items() if s.citable]


def passing(claim):
    return [Check(claim.id, kind, "pass", GPT) for kind in ("audit", "reconstruction", "cross-audit")]


def test_any_edit_loses_the_passes(promoted):
    for kept, claim in promoted:
        extra = Claim("A new lemma.", "Its proof.")
        for edited in (
            replace(claim, statement=f"{claim.statement} Always."),
            replace(claim, proof=f"{claim.proof} Clearly."),
            replace(claim, macros=r"\def\R{\mathbb Q}"),
            replace(claim, data="a digest"),
            replace(claim, premises=(*claim.premises, extra.id)),
            replace(claim, externals=(*claim.externals, External(THEOREM.statement, "Another book."))),
        ):
            assert labels.standings(kept.plus(extra, edited))[edited.id].label in ("candidate", "refuted")


def test_neither_asking_again_nor_a_small_edit_washes_a_failure_out(promoted):
    for kept, claim in promoted:
        edited = replace(claim, proof=f"{claim.proof} Clearly.")
        failed = kept.plus(Check(claim.id, "audit", "fail", GPT, (Remark("A gap."),)))
        found = labels.standings(failed.plus(claim, *passing(claim), edited, *passing(edited)))
        assert (found[claim.id].citable, found[edited.id].citable) == (False, False)
        assert found[edited.id].attempts > found[claim.id].attempts


def test_a_retraction_drops_all_that_is_built_on_it_and_refutes_nothing(promoted):
    for kept, claim in promoted:
        before, after = labels.standings(kept), labels.standings(kept.plus(Retraction(claim.id, "No.", PEOPLE[0])))
        rules = Rules([entry.claim for entry in kept.entries.values()])
        for other in rules.claims.keys() - {claim.id}:
            if claim.id in rules.under(other) and before[other].citable:
                assert after[other].label == "candidate"


def test_two_promoted_sides_are_both_suspended(promoted):
    for kept, claim in promoted:
        denial = Claim(negation(claim.statement), "A counterexample.")
        if denial.asserts not in kept.by_statement:
            found = labels.standings(kept.plus(denial, *passing(denial)))
            assert found[claim.id].label == found[denial.id].label == "suspended"


def test_an_imported_history_makes_nothing_citable_and_no_check_here_independent():
    rechecked = 0
    for seed in SEEDS[:240:2]:
        kept = book.Book().plus(*map(as_imported, trial(seed)[1].history))
        assert {each.label for each in labels.standings(kept).values()} <= {"candidate", "retracted"}
        assumed = quotations.conditions(kept)
        assert all(set(entry.claim.externals) <= set(assumed[claim]) for claim, entry in kept.entries.items())
        assert "full" not in {each.extent for each in answers.fidelities(kept).values()}
        again = kept.plus(*(check for entry in kept.entries.values() for check in passing(entry.claim)))
        citable = [each.label for each in labels.standings(again).values() if each.citable]
        assert set(citable) <= {"promoted"}
        rechecked += len(citable)
    assert rechecked > 100


def test_fidelity_alone_moves_no_label(promoted):
    for kept, claim in promoted:
        for extent in ("full", "partial", "different"):
            judged = kept.plus(Fidelity(claim.id, "another problem", extent, "proves", GPT))
            assert labels.standings(judged) == labels.standings(kept)


@pytest.mark.parametrize(
    ("source", "is_named"),
    [
        *((each, True) for each in ("Hall's marriage theorem", "Cauchy--Schwarz", "Doob's L^2 inequality (Doob)")),
        *((each, False) for each in ("Smith 2012", "Smith, Leaves", "Wang's Theorem 4.3", "Theorem A of Smith", "[3]")),
        *((each, False) for each in ("Smith (Leaves of trees)", r"\cite{smith}", "the theorem that n > 50", "a " * 10)),
    ],
)
def test_only_a_bare_name_can_be_confirmed_from_memory(source, is_named):
    assert External("A theorem.", source).is_named == is_named


@pytest.mark.parametrize(
    ("version", "is_sound"),
    [
        *((each, True) for each in ("4.34.0", "4.34.1", "4.35.0-rc1", "4.100.0", "5.0.0")),
        *((each, False) for each in ("4.33.0", "4.33.1", "4.9.0", "4.34.0-rc2", "4.34.0-nightly-2026-08-01", "4.x")),
    ],
)
def test_a_lean_with_known_soundness_bugs_gives_no_mark(version, is_sound):
    assert (lean.objection_to(version) is None) == is_sound
