"""The computations and searches that explorers ask for. The results go to the next explorer of the same route."""

import posixpath

from lakatos.flow import AgentResult, Context
from lakatos.store import calls
from lakatos.strategies.compute.results import in_words
from lakatos.strategies.construct.errands import MOST_IN_VAIN, Account
from lakatos.strategies.routes.registry import Registry, Route, path_beside, save


def with_tasks(ctx: Context, funded: list[Route]) -> list[Route]:
    routes = ctx.read(Registry.load).routes
    return [routes[each.id] for each in funded if routes[each.id].task]


def keep_results(ctx: Context, asking: list[Route], results: list[AgentResult]) -> None:
    routes = ctx.read(Registry.load).routes
    for seat, (each, result) in enumerate(zip(asking, results, strict=True), 1):
        route = routes[each.id]
        route.computed, route.task = in_words(route.task, result), ""
        route.paths.append(path_beside(ctx, "compute", seat))
        save(ctx, route)


def with_errands(ctx: Context, funded: list[Route]) -> list[Route]:
    """None once the problem is settled."""
    registry = ctx.read(Registry.load)
    asking = [registry.routes[each.id] for each in funded if registry.routes[each.id].errand]
    return [] if registry.case.resolution else asking[:MOST_IN_VAIN]


def keep_account(ctx: Context, route: str, account: Account) -> None:
    found = ctx.read(Registry.load).routes[route]
    found.computed, found.errand = f"{found.computed}\n\n{account.text}".strip(), None
    beside = f"{posixpath.dirname(ctx.path)}/"
    found.paths += dict.fromkeys(e.path.partition("#")[0] for e in ctx.read(calls.of_run) if e.path.startswith(beside))
    save(ctx, found)
