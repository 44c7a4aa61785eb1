"""The end of a wave: why routes have stalled, and which get no more budget."""

from typing import Literal

from pydantic import Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.strategies.routes.registry import Registry, Route, path_beside, save

MOST_FRUITLESS_WAVES = 3


class Assessment(Tagged):
    reason: str = Field(min_length=1)
    gap: Literal["easier", "as hard", "dead"]
    cause: Literal["method", "evidence"]


def close_wave(
    ctx: Context, number: int, funded: list[Route], stalls: list[Route], assessments: list[ModelResult]
) -> None:
    registry = ctx.read(Registry.load)
    assessed = {route.id: (n, result) for n, (route, result) in enumerate(zip(stalls, assessments, strict=True), 1)}
    for route in (registry.routes[each.id] for each in funded):
        own = registry.claims[route.id]
        promoted = sum(registry.case.standings[claim].citable or not ctx.seating.checking for claim in own)
        route.fruitless, route.promoted = 0 if promoted > route.promoted else route.fruitless + 1, promoted
        route.stall = None
        if route.id in assessed:
            seat, result = assessed[route.id]
            route.paths.append(path_beside(ctx, "assessor", seat))
            _class_stall(ctx, route, Assessment.model_validate(result.reply) if result.ok else None)
        if route.fruitless >= MOST_FRUITLESS_WAVES:
            route.blocked = route.blocked or f"Nothing was promoted in {route.fruitless} waves."
        if registry.status(route) == "blocked":
            ctx.record("news", text=f"{route.id} is blocked in wave {number}. {' '.join(route.blocked.split())[:300]}")
        save(ctx, route)


def _class_stall(ctx: Context, route: Route, assessment: Assessment | None) -> None:
    route.stall = assessment.cause if assessment else "method"
    if assessment is None:
        return
    if assessment.gap != "easier":
        what = "What it lacks is as hard as the problem." if assessment.gap == "as hard" else "It cannot work."
        route.blocked = f"{what} {assessment.reason}"
    if assessment.cause == "evidence" and route.kind != "counterexample" and not route.has_started_a_search:
        route.has_started_a_search = True
        ctx.record(
            "search",
            wave=route.last_wave + 1,
            mechanism=f"Turn what stopped {route.id} into a counterexample. {assessment.reason}",
            claim="The statement of the problem is false.",
            test=f"Work this obstruction out on the smallest cases: {route.obstruction}",
        )
        ctx.record(
            "news", text=f"What stopped {route.id} is evidence against the statement. A counterexample is sought."
        )
