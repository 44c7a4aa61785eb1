"""What a run has produced, as the screener reads it. The run's verdicts and its state are no part of that."""

import sqlalchemy as sa

from lakatos.store import claim_records, documents, texts
from lakatos.trust.facts import handle

_PARTS = {"output.md": "Its account", "proofs.md": "Its proofs"}


def package_of(conn: sa.Connection, run: str) -> str:
    latest = documents.latest(conn, run, _PARTS)
    found = {title: texts.get(conn, latest[name].text).strip() for name, title in _PARTS.items() if name in latest}
    if not any(found.values()):  # `routes` writes claims and no documents
        case = claim_records.load(conn, run)
        tops = [claim for claim in case.filings if not case.standings[claim].broken]
        wanted = dict.fromkeys(each for claim in tops for each in case.under(claim))
        found = {f"Claim {handle(c)}": f"{case.claim(c).statement}\n\nProof. {case.claim(c).proof}" for c in wanted}
    return "\n\n".join(f"# {title}\n\n{text}" for title, text in found.items() if text)
