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

from lakatos.trust import book, labels
from lakatos.trust.facts import (
    Check,
    Claim,
    External,
    Fidelity,
    Remark,
    Retraction,
    SourceCheck,
    as_imported,
    handle,
    negation,
)
from tests.kernel import mutants
from tests.kernel.histories import GPT, PEOPLE, TARGETS, THEOREM, Author
from tests.kernel.rules import Rules

SEEDS = range(400)


@cache
def trial(seed):
    """The facts offered, whether each is admissible, and what the rules make of those that are."""
    author, offered, history = Author(seed), [], []
    while len(offered) < 45:
        for fact in author.facts(history):
            offered.append((fact, Rules(history).admits(fact)))
            history += [fact] * offered[-1][1]
    rules = Rules(history)
    expected = {c: (rules.label(c), rules.open(c), len(rules.versions(c)), rules.broken(c)) for c in rules.claims}
    return offered, rules, expected


def agree(book, labels, seed):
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
    assert kept.source_checks == {each.external: each.by for each in rules.here(SourceCheck)}
    for claim, entry in kept.entries.items():
        assert found[claim].citable == (expected[claim][0] in ("promoted", "independently audited"))
        assert labels.is_independent("google", entry.claim) == rules.families_known(claim)
        for target in TARGETS:
            assert labels.fidelities(kept).get((target, entry.claim.asserts)) == rules.reading(claim, target)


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


def test_the_kernel_agrees_with_the_rules_on_random_histories():
    for seed in SEEDS:
        agree(book, labels, seed)
    seen = Counter(label for seed in SEEDS for label, *_ in trial(seed)[2].values())
    assert min(seen[label] for label in labels.Label) >= 10


def test_every_mutation_of_a_rule_is_caught():
    def survives(sources):
        modules = []
        with pytest.MonkeyPatch.context() as patch:
            for original, tree in sources.items():
                modules.append(types.ModuleType(original.__name__))
                patch.setitem(sys.modules, original.__name__, modules[-1])
                exec(compile(ast.fix_missing_locations(copy.deepcopy(tree)), "mutant", "exec"), vars(modules[-1]))
        try:
            for seed in SEEDS:
                agree(*modules, seed)
            cite_twins(modules[0])
        except Exception:
            return False
        return True

    trees = {module: ast.parse(Path(module.__file__).read_text()) for module in (book, labels)}
    assert survives(trees)
    tried = [
        (change, trees | {module: mutant}) for module, tree in trees.items() for change, mutant in mutants.of(tree)
    ]
    assert len(tried) > 200
    assert [change for change, sources in tried if survives(sources)] == []


@pytest.fixture(scope="module")
def promoted():
    """Each history's book, with each claim that is citable in it."""
    books = [book.Book().plus(*trial(seed)[1].history) for seed in SEEDS[:120]]
    return [(kept, kept.entries[c].claim) for kept in books for c, s in labels.standings(kept).items() if s.citable]


def passing(claim):
    return [Check(claim.id, kind, "pass", GPT) for kind in ("audit", "reconstruction", "cross-audit")]


def test_any_edit_loses_the_passes(promoted):
    for kept, claim in promoted:
        extra = Claim("A new lemma.", "Its proof.")
        for edited in (
            replace(claim, statement=f"{claim.statement} Always."),
            replace(claim, proof=f"{claim.proof} Clearly."),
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
    for seed in SEEDS[:120]:
        kept = book.Book().plus(*map(as_imported, trial(seed)[1].history))
        assert {each.label for each in labels.standings(kept).values()} <= {"candidate", "retracted"}
        assert kept.source_checks == {}
        assert "full" not in {each.extent for each in labels.fidelities(kept).values()}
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
