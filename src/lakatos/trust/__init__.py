"""The only maker of labels: pure functions of an append-only history, with no I/O.

`facts` is what can happen, `book` admits a fact or rejects it, and `labels` holds every rule.
"""

from lakatos.trust.book import Book, Rejected
from lakatos.trust.labels import Label, Standing, standings

__all__ = ["Book", "Label", "Rejected", "Standing", "standings"]
