"""What the coordinator and the explorers are shown: today's labels, and a bounded part of the store."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing

from pydantic import BaseModel

from lakatos.flow import Context
from lakatos.models.exchange import BYTES_PER_TOKEN
from lakatos.store import accounts
from lakatos.strategies.construct.errands import can_search
from lakatos.strategies.routes.registry import Registry, Route
from lakatos.strategies.verify.briefs import ClaimBrief, of_claim

MOST_CLAIMS = 30
MOST_OPEN = 15
MOST_FAILED = 8
_CLAIM_BYTES = 30_000
_FIELD = 500
_COMPUTATION = 4_000
_MOST_TERMS = 200


class Board(BaseModel):
    open: list[str]
    failed: list[str]
    established: list[ClaimBrief]
    counts: str
    computed: list[str]  # what has been computed for the open routes, until an explorer has seen it
    can_compute: bool
    can_read: bool


class Ground(BaseModel):
    established: list[ClaimBrief]
    failed: list[str]
    news: list[str]
    to_mend: list[tuple[ClaimBrief, str]]
    can_compute: bool
    can_search: bool


def _short(text: str, longest: int = _FIELD) -> str:
    return text if len(text) <= longest else f"{text[:longest]} […]"


def describe(route: Route, *more: str) -> str:
    fields = {
        "Mechanism": route.mechanism,
        "Claim": route.claim,
        "Gap": route.gap,
        "Obstruction": route.obstruction,
        "Next test": "" if route.blocked else route.test,
        "Blocked": route.blocked,
    }
    lines = [f"{name}: {_short(text)}" for name, text in fields.items() if text]
    return "\n".join([f"{route.id} ({route.kind})", *lines, *map(_short, more)])


def nearest(query: str, texts: Mapping[str, str], count: int) -> list[str]:
    """The keys of the best matches, by SQLite's BM25. If there are too few, the last of `texts` make up the number."""
    terms = list(dict.fromkeys(re.findall(r"[^\W_]{2,}", query.casefold())))[:_MOST_TERMS]
    found = []
    if terms and texts:
        with closing(sqlite3.connect(":memory:")) as index:
            index.execute("CREATE VIRTUAL TABLE texts USING fts5(key UNINDEXED, text, tokenize='porter unicode61')")
            index.executemany("INSERT INTO texts VALUES (?, ?)", texts.items())
            match = " OR ".join(f'"{term}"' for term in terms)
            rows = index.execute("SELECT key FROM texts(?) ORDER BY rank, rowid DESC LIMIT ?", (match, count))
            found = [key for (key,) in rows]
    return list(dict.fromkeys([*found, *reversed(list(texts)[-count:])]))[:count]


def nearest_failed(registry: Registry, query: str, count: int) -> list[Route]:
    failed = {route.id: route.words for route in reversed(registry.with_status("blocked"))}
    return [registry.routes[name] for name in nearest(query, failed, count)]


def _established(registry: Registry, query: str, first: list[str], room: int) -> list[ClaimBrief]:
    """Citable claims only. One that does not fit is left out whole: half a statement is another statement."""
    case = registry.case
    citable = {claim: case.claim(claim).statement for claim in case.concerns if case.standings[claim].citable}
    ranked = (*first, *case.lemmas, *nearest(query, citable, MOST_CLAIMS), *case.premises)
    wanted = dict.fromkeys(claim for claim in ranked if claim in citable)
    found: list[ClaimBrief] = []
    for claim in list(wanted)[:MOST_CLAIMS]:
        if (size := len(citable[claim].encode())) <= room:
            found.append(of_claim(case, claim))
            room -= size
    return found


def _room(ctx: Context, role: str) -> int:
    return min(_CLAIM_BYTES, ctx.prompt_room(role) * BYTES_PER_TOKEN // 4)


def for_the_coordinator(ctx: Context, problem: str) -> Board:
    registry = ctx.read(Registry.load)
    case, every_open, failed = registry.case, registry.with_status("open"), registry.with_status("blocked")
    shown = sorted(every_open, key=lambda route: not registry.news(route))[:MOST_OPEN]
    query = " ".join([problem, *(route.words for route in shown[:3])])
    citable = [claim for claim in case.concerns if case.standings[claim].citable]
    (budget,) = ctx.read(lambda conn, run: accounts.get(conn, [f"run/{run}"]))
    money = f" ${budget.used_usd:.2f} of ${budget.limit_usd:.2f} is spent." if budget.limit_usd else ""
    tools = ctx.tools_of("explorer")
    return Board(
        open=[describe(each, f"Spent: ${registry.spend[each.id]:.2f}", *registry.news(each)[:3]) for each in shown],
        failed=[describe(each) for each in failed[:MOST_FAILED]],
        established=_established(registry, query, citable[: -MOST_CLAIMS // 2 : -1], _room(ctx, "coordinator")),
        counts=f"In all there are {len(every_open)} open routes, {len(failed)} blocked routes and "
        f"{len(citable)} established claims.{money}",
        computed=[f"For {each.id}. {_short(each.computed, _COMPUTATION)}" for each in shown if each.computed],
        can_compute=bool(ctx.workbench.languages) or "code_execution" in tools,
        can_read=not {"web_search", "literature"}.isdisjoint(tools),
    )


def for_an_explorer(ctx: Context, route: Route) -> Ground:
    registry = ctx.read(Registry.load)
    case, own, room = registry.case, registry.claims[route.id], _room(ctx, "explorer")
    cited = sorted(case.book.cited_in(f"{route.words} {route.order} {route.work}"))
    to_mend = []
    for claim in (each for each in registry.troubled(route) if each in own):
        if (size := len(f"{case.claim(claim).statement}{case.claim(claim).proof}".encode())) <= room:
            to_mend.append((of_claim(case, claim), case.claim(claim).proof))
            room -= size
    shown = tuple(f"{brief.handle} is " for brief, _ in to_mend)
    return Ground(
        established=_established(registry, route.words, cited + own[:-10:-1], _room(ctx, "explorer")),
        failed=[describe(each) for each in nearest_failed(registry, route.words, 3)],
        news=[said for said in registry.news(route) if not said.startswith(shown)],
        to_mend=to_mend,
        can_compute=bool(ctx.workbench.languages),
        can_search=can_search(ctx),
    )
