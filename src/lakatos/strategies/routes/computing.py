"""The computations that explorers ask for. The results go to the next explorer of the same route."""

from lakatos.flow import AgentResult, Context
from lakatos.strategies.compute.results import in_words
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
