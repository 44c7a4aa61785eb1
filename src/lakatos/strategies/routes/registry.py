"""The routes of a run. Whether one is closed, and what it has to be told, follow from today's labels."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.store import calls, claim_records, journal
from lakatos.store.claim_records import Case, Try
from lakatos.store.tables import Call
from lakatos.strategies.construct.errands import Errand
from lakatos.trust.facts import handle

Kind = Literal["proof", "counterexample", "lemma"]
Status = Literal["open", "blocked", "closed"]


class Route(BaseModel):
    id: str
    kind: Kind
    mechanism: str
    claim: str
    test: str
    gap: str = ""
    obstruction: str = ""
    blocked: str = ""  # why, if it is
    stall: Literal["method", "evidence"] | None = None
    has_started_a_search: bool = False
    work: str = ""  # its last explorer's notes, which no other route's explorer sees
    order: str = ""
    task: str = ""  # a computation that its explorer has asked for
    errand: Errand | None = None  # or a search
    computed: str = ""  # what came of it, until an explorer has seen that
    remarks: list[str] = []
    goal: str | None = None  # the claim that would close it
    last_wave: int = 0
    fruitless: int = 0  # funded waves in a row with nothing promoted
    promoted: int = 0
    paths: list[str] = []  # of the calls made for it

    @property
    def words(self) -> str:
        return f"{self.mechanism} {self.claim} {self.gap} {self.obstruction}"


@dataclass
class Registry:
    case: Case
    routes: dict[str, Route]
    spend: dict[str, float]

    @classmethod
    def load(cls, conn: sa.Connection, run: str) -> "Registry":
        newest = {data["id"]: data for data in journal.records_of(conn, run, "route")}
        recorded = [Route(**data) for data in newest.values()]
        return cls.of(claim_records.load(conn, run), recorded, calls.of_run(conn, run) if recorded else [])

    @classmethod
    def of(cls, case: Case, recorded: Iterable[Route], made: list[Call]) -> "Registry":
        routes, spend = {route.id: route for route in recorded}, defaultdict[str, float](float)
        owner = {path: route.id for route in routes.values() for path in route.paths}
        for row in case.rows:
            if row.run == case.run and isinstance(row.item, Try) and (filing := case.filings.get(row.item.claim)):
                owner[posixpath.dirname(row.path)] = filing.route or ""
        for call in made:
            route = owner.get(call.path.partition("#")[0]) or owner.get(posixpath.dirname(call.path), "")
            spend[route] += call.cost_usd or 0
        return cls(case, routes, spend)

    @cached_property
    def claims(self) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for claim, filing in self.case.filings.items():
            found[filing.route].append(claim)
        return found

    def status(self, route: Route) -> Status:
        if route.goal and self.case.standings[route.goal].citable:
            fidelity = self.case.fidelity(route.goal)
            if fidelity is None or fidelity.extent == "full":
                return "closed"
        return "blocked" if route.blocked else "open"

    def with_status(self, status: Status) -> list[Route]:
        """The most recently funded first."""
        found = (route for route in reversed(self.routes.values()) if self.status(route) == status)
        return sorted(found, key=lambda route: -route.last_wave)

    def troubled(self, route: Route) -> list[str]:
        """The claims that it made, cited or built on and that are not established today, the newest first."""
        case, own = self.case, self.claims[route.id]
        mended = {old for claim in own for old in case.book.entries[claim].earlier}
        cited = case.book.cited_in(f"{route.words} {route.work} {route.order}")
        premises = (premise for claim in own if claim not in mended for premise in case.claim(claim).premises)
        concerned = dict.fromkeys([*reversed(own), *premises, *sorted(cited)])
        return [claim for claim in concerned if not case.standings[claim].citable and claim not in mended]

    def news(self, route: Route) -> list[str]:
        said = []
        for claim in self.troubled(route)[:5]:
            standing = self.case.standings[claim]
            why = "; ".join(finding.remark.text for finding in standing.findings[-2:])
            if not why and standing.broken and standing.label == "candidate":
                why = "something that it is built on has fallen"
            said.append(f"{handle(claim)} is {standing.label}{f': {why}' if why else ''}")
        if route.goal and (fidelity := self.case.fidelity(route.goal)) and fidelity.extent != "full":
            said.append(f"{handle(route.goal)} does not answer all of the problem: {fidelity.note}")
        return said + route.remarks

    def add(self, kind: Kind, mechanism: str, claim: str, test: str) -> Route:
        route = Route(id=f"R{len(self.routes) + 1}", kind=kind, mechanism=mechanism, claim=claim, test=test)
        self.routes[route.id] = route
        return route


def save(ctx: Context, route: Route) -> None:
    ctx.record("route", **route.model_dump())


def path_beside(ctx: Context, node: str, number: int) -> str:
    return posixpath.join(posixpath.dirname(ctx.path), f"{node}[{number}]")
