"""The only maker of labels: pure functions of an append-only history, with no I/O.

`facts` is what can happen, and `book` admits a fact or rejects it. `labels` says whether a claim is correct,
`quotations` what it assumes, `answers` whether it settles a problem, and `lean` when it is machine-checked.
"""

from lakatos.trust.book import Book, Rejected
from lakatos.trust.labels import Label, Standing, standings

__all__ = ["Book", "Label", "Rejected", "Standing", "standings"]
