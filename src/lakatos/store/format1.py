"""Facts of the first format, in a workspace or a bundle, as they are written today."""

from typing import Any

from lakatos.trust import Book
from lakatos.trust.facts import Checker, SourceCheck

_VERDICTS = {"source-checked": "same", "differs": "differs"}


def updated(kind: str, item: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A model's comparison was a part of the look-up. One with an abstract alone confirms nothing."""
    if kind != "Lookup" or (verdict := _VERDICTS.get(str(item.get("status")))) is None:
        return kind, item
    if item.get("is_abstract"):
        return kind, item | {"status": "found", "note": "only its abstract was read"}
    kept = {name: item.get(name, "") for name in ("external", "record", "note")}
    by = {"name": item.get("by", ""), "capable": True}  # no other model was given these statuses
    return "Collation", kept | {"verdict": verdict, "by": by, "text": "format 1", "says": item.get("quote", "")}


def as_labelled(book: Book) -> Book:
    """For checking the labels that a bundle states. Those took every quotation as given."""
    quoted = {each.id for entry in book.entries.values() for each in entry.claim.externals}
    return book.plus(*(SourceCheck(each, Checker.person("the sender")) for each in quoted))
