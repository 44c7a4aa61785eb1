"""A note's last paragraph: how it was made and checked. Every sentence comes from the record, and none from a model."""

from collections import Counter
from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from lakatos.claims import claim_views, error_rates
from lakatos.events import dollars
from lakatos.export.paper.body import Body
from lakatos.models.almanac import family_of
from lakatos.plurals import counted, listed
from lakatos.runs.call_views import CallView
from lakatos.runs.report import Report
from lakatos.runs.stored_setup import Settings
from lakatos.store import documents, journal, tables
from lakatos.store.claim_records import Case
from lakatos.strategies.construct.views import Best
from lakatos.trust import Label, labels
from lakatos.trust.facts import Check, Dismissal, Fidelity, Retraction, SourceCheck

# The roles that have no part in the mathematics. A bundle has no seats to say so.
_NO_WRITERS = {"reader", "judge", "auditor", "reconstructor", "comparer", "referee", "arbiter", "collator", "recaller"}
_NO_WRITERS |= {"splitter", "librarian", "querier", "transcriber"}
_MEANS = {
    Label.INDEPENDENTLY_AUDITED: "passed its checks, and also one by a second person or another family of models",
    Label.PROMOTED: "passed its checks, but no second person or other family of models has passed all of it",
}
_ON_A_QUOTATION = {
    "holds": "compared {} with its source",
    "objects": "objected to {}",
    "withdraws": "withdrew an objection to {}",
}
_TOOLS = {
    "run_script": "scripts",
    "search_literature": "literature searches",
    "read_paper": "readings of papers",
    "web_search": "web searches",
    "code_execution": "code at the provider",
}


def paragraph(
    conn: sa.Connection, report: Report, settings: Settings, body: Body, more: list[str], polishers: list[str]
) -> str:
    """`more` is said before the label."""
    case, shown = body.case, {claim: str(body.numbering.names[claim]) for claim in body.claims}
    made = [call for call in report.call_log if call.status not in ("waiting", "withdrawn")]
    said = [
        *(["What is said here of the work done elsewhere is its sender's word."] * bool(report.imported)),
        *_writing(conn, settings, case.run),
        *([_finder(report.best, made)] if report.best else _writers(made)),
        *(f"{each.author} supplied {shown[claim]}." for claim, each in case.lemmas.items() if claim in shown),
        *_checkers(case, shown),
        *_rulings(case, shown | body.quoted_as),
        _who_checked(case, shown),
        *more,
        *_label(conn, report, case, shown),
        *_families(report, case, shown, made, polishers),
        "No label is a guarantee: models can agree and be wrong.",
        *(["Whether the result is new has not been judged."] * bool(shown and report.literature is None)),
        "Only this paragraph and the notices set like it speak for the checks.",
        _calls(report, settings, made),
        *_other_runs(report, case, shown),
    ]
    return " ".join(said)


def named(models: Iterable[str]) -> str:
    """Without their providers."""
    return listed(each.partition(":")[2] or each for each in models)


def _writers(made: list[CallView]) -> list[str]:
    said = []
    if writers := [call.model for call in made if call.role not in _NO_WRITERS]:
        said.append(f"The text was written by the language model{'s' * (len(set(writers)) > 1)} {named(writers)}.")
    if splitters := [call.model for call in made if call.role == "splitter"]:
        said += [f"The statements were worded by {named(splitters)}."] * (not set(splitters) <= set(writers))
    if uses := Counter(_TOOLS[use.tool] for call in made for use in call.tools if use.tool in _TOOLS):
        said.append(f"The models used tools: {listed(f'{tool} ({count})' for tool, count in uses.items())}.")
    return said


def _finder(best: Best, made: list[CallView]) -> str:
    if not best.idea:
        return "The user gave the object."
    programmers = named(call.model for call in made if call.role == "programmer")
    return f"The object was found by a program that {programmers or 'a model'} wrote."


def _checkers(case: Case, shown: Mapping[str, str]) -> list[str]:
    def passed(kind: str) -> tuple[str, str]:
        by = {claim: [each.by.name for each in case.book.passes(claim) if each.kind == kind] for claim in shown}
        names = [name for each in by.values() for name in each]
        if not names:
            return "", ""
        which = "every result" if all(by.values()) else listed(shown[claim] for claim in by if by[claim])
        return named(names), "the result" if len(shown) == 1 else which

    deeds = {
        "scoring": "{0} accepted the object of {1}, in exact arithmetic",
        "audit": "{0} looked for a fault in the proof of {1} and found none",
        "reconstruction": "{0} proved {1} again from a few hints, without seeing the proof",
        "cross-audit": "{0} also passed the proof of {1}",
    }
    done = [words.format(*found) for kind, words in deeds.items() if (found := passed(kind))[0]]
    said = [f"In the checks, {'; '.join(done)}."] * bool(done)
    every = [check for claim in shown for check in case.book.entries[claim].checks if not check.by.is_person]
    if failed := [each.by.name for each in every if each.result == "fail"]:
        said.append(f"A fault was reported by {named(failed)}.")
    if sent := [each.by.name for each in every if each.by.imported and each.result == "pass" and each.kind != "rerun"]:
        said.append(f"The sender's checks were by {named(sent)}, and count for nothing here.")
    own = [words for claim in list(shown)[-1:] for words in claim_views.own_checkers(case, claim)]
    return said + [f"The checks were made {words}." for words in own]


def _label(conn: sa.Connection, report: Report, case: Case, shown: Mapping[str, str]) -> list[str]:
    standings = [case.standings[claim] for claim in shown]
    if report.label:
        label, what = Label(report.label), "the result"
    elif standings:
        label, what = min((each.label for each in standings), key=labels.CITABLE.index), "each lemma at least"
    else:
        return []
    means = f"it has {_MEANS[label]}" if label in _MEANS else "it is not established"
    said = [f"Lakatos labels {what} “{label}”, which means that {means}."]
    said += ["It holds only if the quoted results that are not confirmed are true."] * (
        label in _MEANS and any(map(case.conditions, shown))
    )
    if report.imported and report.imported.label:
        said.append(f"The sender had it as “{report.imported.label}”.")
    if report.claim and standings[-1].attempts > 1:
        said.append(f"This is version {standings[-1].attempts} of it to be checked.")
    rates = error_rates.of_claims(conn, case, list(shown))
    unmeasured = ["How often these checks pass a wrong proof has not been measured here."] * (label in _MEANS)
    return said + ([rates.in_words.replace("`", "")] if rates.is_calibrated else unmeasured)


def _calls(report: Report, settings: Settings, made: list[CallView]) -> str:
    """Each call is counted once: it was relayed, or under a subscription, or paid for by itself."""
    specs, sent = settings.seating.models, report.imported
    direct = [call for call in made if not call.model.startswith("relay:")]  # a relay's billing is a subscription too
    flat = sum(call.model in specs and specs[call.model].billing == "subscription" for call in direct)
    relayed = len(made) - len(direct)
    said = f"The record is Lakatos run {report.run}, which made {counted(len(made), 'call')} to language models"
    if relayed + flat < len(made):
        cost = sent.cost_usd if sent else report.cost_usd
        said += " at an unknown cost" if cost is None else f" for {dollars(cost)}"
        said += f" (up to {dollars(report.possibly_billed_usd)} more may have been billed)" * bool(
            report.possibly_billed_usd
        )

    def share(count: int) -> str:
        return f"{count} of them" if count < len(made) else "all of them" if count > 1 else "it"

    said += f"; a subscription paid for {share(flat)}" * bool(flat)
    by_hand = (
        f"; a person relayed {share(relayed)} by hand, so which model answered, and what, rests on that person's word"
    )
    return f"{said}{by_hand * bool(relayed)}."


def _elsewhere(report: Report, case: Case, shown: Mapping[str, str]) -> list[tuple[str, Check | Fidelity]]:
    said = ((row.run, row.item) for row in case.rows if row.run != report.run)
    about = ((run, item) for run, item in said if isinstance(item, Check | Fidelity) and item.claim in shown)
    return [(run, each) for run, each in about if not each.by.is_person and getattr(each, "kind", "") != "rerun"]


def _other_runs(report: Report, case: Case, shown: Mapping[str, str]) -> list[str]:
    said = []
    if others := [run for run, _ in _elsewhere(report, case, shown)]:
        said.append(f"Checks that were made in {listed(others)} are not among those calls.")
    if fork := report.forked_from:
        by = f" by {named(fork['models'])}" if fork["models"] else ""
        said.append(
            f"It continues run {fork['run']} after round {fork['round']}. The work done there{by}, its cost and any "
            "instructions given there are not counted here."
        )
    return said


def _families(
    report: Report, case: Case, shown: Mapping[str, str], made: list[CallView], polishers: list[str]
) -> list[str]:
    others = (*(report.forked_from or {}).get("models", ()), *polishers)
    used = {model: family_of(model.partition(":")[2]) for model in others}
    used |= {call.model: call.family for call in made}
    by_models = (each for _, each in _elsewhere(report, case, shown) if getattr(each, "kind", "") != "scoring")
    used |= {each.by.name: each.by.family for each in by_models}
    known = sorted({family for family in used.values() if family})
    if unknown := [model for model, family in used.items() if not family]:
        return [f"The family of {named(unknown)} is not known."]
    if len(known) == 1:
        return [f"All the models were of one family ({known[0]}), so they may share blind spots."]
    return [f"The models were of {len(known)} families: {listed(known)}."] if known else []


def instructions(conn: sa.Connection, run: str) -> list[str]:
    """Those that are no longer in force steered the run too."""
    given = sa.select(tables.steering.c.text).where(tables.steering.c.run == run)
    return list(conn.scalars(given.order_by(tables.steering.c.number)))


def _writing(conn: sa.Connection, settings: Settings, run: str) -> list[str]:
    versions = documents.history(conn, run)
    own = [each for each in versions if each.author == documents.RESEARCHER and each.name != "problem.md"]
    brought = {each.name for each in own if each.version == 1}
    authors = [name.removeprefix("person:").strip() for name in settings.options.author or ()]
    said = []
    if "proofs.md" in brought:
        is_revised = any(each.name == "proofs.md" and each not in own for each in versions)
        said.append(f"The user supplied {'a starting proof, which models revised' if is_revised else 'the proof'}.")
        said += ["Who wrote it, a person or a model, was not stated."] * (not authors)
    if authors:
        said.append(f"As the author of their own text the user named {listed(authors)}.")
    if "notes.md" in brought:
        said.append("The user supplied starting notes.")
    edits = Counter(each.name for each in own if each.version > 1)
    said += [f"A person made {counted(count, 'edit')} to {name}." for name, count in edits.items()]
    if answers := journal.records_of(conn, run, "answer"):
        said.append(f"A person answered {counted(len(answers), 'question')} that the run asked.")
    if steering := instructions(conn, run):
        said.append(f"A person gave the models {counted(len(steering), 'instruction')}, quoted in the remarks.")
    if settings.amendments:
        said.append(f"The question was amended {counted(settings.amendments, 'time')}.")
    return said


def _rulings(case: Case, names: Mapping[str, str]) -> list[str]:
    said = []
    for fact in (row.item for row in case.rows):
        if isinstance(fact, SourceCheck) and fact.external in names and fact.by.is_person:
            said.append(f"{fact.by.in_words} {_ON_A_QUOTATION[fact.stance].format(names[fact.external])}.")
        elif isinstance(fact, Check | Dismissal | Retraction) and fact.by.is_person and fact.claim in names:
            said.append(f"{fact.by.in_words} {_deed(case, fact)} {names[fact.claim]}.")
    return list(dict.fromkeys(said))


def _deed(case: Case, fact: Check | Dismissal | Retraction) -> str:
    if isinstance(fact, Retraction):
        return "retracted"
    if isinstance(fact, Check):
        return "checked and endorsed" if fact.kind == "endorsement" else "objected to"
    if all(case.book.findings[number - 1].by.family == fact.by.family for number in fact.findings):
        return "withdrew an objection to"
    return f"overruled {counted(len(fact.findings), 'finding')} against"


def _who_checked(case: Case, shown: Mapping[str, str]) -> str:
    unread = [name for claim, name in shown.items() if not labels.endorsers(case.book, case.book.entries[claim])]
    if len(unread) == len(shown):
        return "No person is on record as having checked any proof in this note."
    if unread:
        return f"No person is on record as having checked the proof of: {listed(unread)}."
    return "A person has endorsed each claim in this note."
