"""A bundle's file, read and verified. This touches no workspace."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from lakatos import trust
from lakatos.export.bundle import archive, contents
from lakatos.export.bundle.archive import Refused
from lakatos.export.bundle.contents import CallEntry, RunEntry, ToolEntry
from lakatos.flow import sections
from lakatos.store import book_rows, documents, format1
from lakatos.store.book_rows import Row
from lakatos.strategies.verify.externals import Quotations
from lakatos.tools.data import digest_of
from lakatos.trust.facts import Claim, Fact, handle

_T = TypeVar("_T")
_AT_A_TIME = 100
_RUN, _CALL = TypeAdapter(RunEntry), TypeAdapter(CallEntry)


@dataclass(frozen=True)
class VerifiedBundle:
    digest: str
    about: RunEntry
    rows: list[Row]  # as the sender had them
    calls: list[CallEntry]
    tools: dict[int, list[ToolEntry]]  # by the number of the call
    texts: dict[str, str]  # of the documents, by file
    records: list[tuple[str, dict[str, Any]]]
    pdf: bytes | None


def read(file: Path) -> VerifiedBundle:
    files, version = archive.unpack(file)

    def member(name: str) -> bytes:
        if name not in files:
            raise Refused(f"it has no {name}")
        return files[name]

    def parsed(name: str, adapter: TypeAdapter[_T]) -> _T:
        return _valid(name, adapter, archive.from_json(name, member(name)))

    about = parsed(contents.RUN, _RUN)
    history = list(map(_row, parsed(contents.CLAIMS, contents.FACTS)))
    book = _book(history)
    _check_labels(format1.as_labelled(book) if version == 1 else book, about.labels)
    _check_data(book, history, about)
    _check_names([each.name for each in about.documents])
    if len({each.file for each in about.documents}) < len(about.documents):
        raise Refused("two of its documents are in one file")
    try:
        texts = {each.file: member(each.file).decode() for each in about.documents}
    except UnicodeDecodeError:
        raise Refused("one of its documents is not UTF-8 text") from None
    if version == 1:
        history = _with_missed_citations(history, book, {each.name: texts[each.file] for each in about.documents})
    made = [parsed(contents.call_file(number), _CALL) for number in range(1, about.calls + 1)]
    named = {number: contents.tools_file(number) for number in range(1, about.calls + 1)}
    tools = {number: parsed(name, contents.TOOLS) for number, name in named.items() if name in files}
    records = [(kind, data) for kind, kept in about.records.items() for data in _records(kind, kept)]
    if contents.SECTIONS in files:
        quoted = parsed(contents.SECTIONS, contents.QUOTED)
        records += [(sections.RECORD, sections.as_record(*each)) for each in quoted.items()]
    if (pdf := files.get(contents.PDF)) and not pdf.startswith(b"%PDF-"):
        raise Refused(f"{contents.PDF} is no PDF")
    return VerifiedBundle(archive.digest(files), about, history, made, tools, texts, records, pdf)


def _valid(name: str, adapter: TypeAdapter[_T], value: Any) -> _T:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:100] or "its top"
        raise Refused(f"{name} is malformed at {place}: {first['msg']}") from None


def _row(entry: contents.FactEntry) -> Row:
    if entry.kind not in contents.KINDS:
        raise Refused(f"{contents.CLAIMS} has an entry of the unknown kind {entry.kind[:40]!r}")
    kind, item = format1.updated(entry.kind, entry.item)
    return Row("", entry.path, entry.at, _valid(contents.CLAIMS, book_rows.adapter(kind), item), entry.bundles)


def _with_missed_citations(history: list[Row], book: trust.Book, named: dict[str, str]) -> list[Row]:
    titles = [entry.claim.title for entry in book.entries.values()]
    found = Quotations(named["problem.md"], named.get("proofs.md", ""), names=titles)
    return [replace(row, written=found.added_to(row.item)) if isinstance(row.item, Claim) else row for row in history]


def _records(kind: str, kept: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if kind not in contents.RECORDS:
        raise Refused(f"{contents.RUN} has a record of the unknown kind {kind[:40]!r}")
    adapter = TypeAdapter(contents.RECORDS[kind])
    return [_valid(f"a {kind} record", adapter, data).model_dump(mode="json") for data in kept]


def _book(history: list[Row]) -> trust.Book:
    """A claim's name is computed from its text, so a check of any other text is a check of no claim."""
    facts = [row.item for row in history if isinstance(row.item, Fact)]
    if len({fact.id for fact in facts if isinstance(fact, Claim)}) > contents.MOST_CLAIMS:
        raise Refused(f"it has more than {contents.MOST_CLAIMS:,} claims")
    book = trust.Book()
    for start in range(0, len(facts), _AT_A_TIME):
        try:
            book = book.plus(*facts[start : start + _AT_A_TIME])
        except trust.Rejected as error:
            raise Refused(f"its checks do not fit its claims, so one was altered. {error}".rstrip(".")) from None
        if any(len(entry.earlier) >= contents.MOST_VERSIONS for entry in book.entries.values()):
            raise Refused(f"one of its claims has more than {contents.MOST_VERSIONS} versions")
    for item in (row.item for row in history):
        named = [item.claim] if isinstance(item, book_rows.Filing | book_rows.Premise) else []
        named += [*item.claims, *filter(None, [item.final])] if isinstance(item, book_rows.Submission) else []
        if not all(claim in book.entries for claim in named):
            raise Refused("it names a claim that it does not hold, so one was altered")
    return book


def _check_labels(book: trust.Book, stated: dict[str, str]) -> None:
    computed = {claim: standing.label.value for claim, standing in trust.standings(book).items()}
    for claim in sorted(computed.keys() | stated.keys()):
        if (says := stated.get(claim, "absent")) != (gives := computed.get(claim, "absent")):
            raise Refused(f"it says that {handle(claim)} is {says[:40]}, and by its own checks that is {gives}")


def _check_data(book: trust.Book, history: list[Row], about: RunEntry) -> None:
    """A recheck runs scripts on the files that the bundle names, so its claims must be about those."""
    if len({each.name.casefold() for each in about.data}) < len(about.data):
        raise Refused("two of its data files have one name")
    own = {row.item.claim for row in history if isinstance(row.item, book_rows.Filing | book_rows.Premise)}
    if not all(book.entries[claim].claim.holds_on(digest_of(about.data)) for claim in own):
        raise Refused("its claims are about other data than it names")


def _check_names(names: list[str]) -> None:
    folders = {str(parent) for name in names for parent in PurePosixPath(name).parents}
    for name in names:
        if not documents.is_name(name) or name in folders:
            raise Refused(f"{name!r} cannot name a document")
    if "problem.md" not in names:
        raise Refused("it has no problem.md")
