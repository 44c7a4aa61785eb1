"""The start of a wave. The coordinator proposes; code sees to it that a failed route gets no budget unexamined."""

from typing import Literal

from pydantic import BaseModel, Field

from lakatos.flow import Context, ModelResult, Tagged
from lakatos.models.tags import Slot
from lakatos.store import claim_records
from lakatos.strategies.routes import briefs
from lakatos.strategies.routes.registry import Kind, Registry, Route, path_beside, save

_IDLE_WAVES = 2


class NewRoute(Tagged):
    kind: Kind
    mechanism: str = Field(min_length=1)
    claim: str = Field(min_length=1)
    test: str = Field(min_length=1)


class RouteOrder(BaseModel):
    route: str
    text: str = Field(min_length=1)


class Plan(Tagged):
    assessment: str = Field(min_length=1)
    fund: list[RouteOrder] = Field(default_factory=list)
    route: list[NewRoute] = Field(default_factory=list)
    reopen: list[RouteOrder] = Field(default_factory=list)

    @classmethod
    def slots(cls) -> list[Slot]:
        return [Slot("assessment"), Slot("route", ' kind="proof"', inner=tuple(NewRoute.slots()[1:]))]


class Ruling(Tagged):
    reason: str = Field(min_length=1)
    verdict: Literal["new", "same"]


class Opening(BaseModel):
    steering: list[str]
    notes: str
    remarks: list[str]


class Doubt(BaseModel):
    """A proposal that has to get past the critic."""

    about: str | int  # the blocked route to reopen, or the place of a new route in the plan
    proposal: str
    failed: list[str]


def another_wave(ctx: Context, number: int, at_least: int) -> bool:
    case, waves = ctx.read(claim_records.load), ctx.records("wave")
    if number <= at_least:
        return True
    unjudged = any(case.standings[claim].citable and not case.fidelity(claim) for claim in case.answers)
    if case.resolution or unjudged or (case.answers and not ctx.seating.checking):
        return False
    return len(waves) < _IDLE_WAVES or any(wave["funded"] for wave in waves[-_IDLE_WAVES:]) or ctx.has_new_steering()


def open_wave(ctx: Context, number: int) -> Opening:
    ctx.pause(f"Paused before wave {number}.")
    own = "\n\n".join(ctx.documents("notes.md", "proofs.md").values()).strip()
    remarks = [remark for wave in ctx.records("wave")[-1:] for remark in wave["remarks"]]
    return Opening(steering=ctx.steering(), notes=own, remarks=remarks)


def _plan_of(result: ModelResult) -> Plan:
    return Plan.model_validate(result.reply) if result.ok else Plan(assessment="None.")


def _searches(ctx: Context, number: int) -> list[NewRoute]:
    """Those that the last wave's stalls call for. They are new routes like any other, and go first."""
    due = (each for each in ctx.records("search") if each.pop("wave") == number)
    return [NewRoute(kind="counterexample", **each) for each in due]


def screen(ctx: Context, number: int, result: ModelResult, seats: int) -> list[Doubt]:
    registry, plan = ctx.read(Registry.load), _plan_of(result)
    doubts = []
    for order in list({order.route: order for order in plan.reopen}.values())[:seats]:
        if (route := registry.routes.get(order.route)) and route.blocked:
            proposal = f"Reopen {route.id}, with this: {order.text}"
            described = briefs.describe(route, *route.remarks[-2:])
            doubts.append(Doubt(about=route.id, proposal=proposal, failed=[described]))
    for place, new in enumerate(_searches(ctx, number) + plan.route[:seats]):
        proposal = f"Mechanism: {new.mechanism}\nClaim: {new.claim}\nFirst test: {new.test}"
        if failed := briefs.nearest_failed(registry, proposal, briefs.MOST_FAILED):
            doubts.append(Doubt(about=place, proposal=proposal, failed=list(map(briefs.describe, failed))))
    return doubts


def assign(
    ctx: Context, number: int, seats: int, result: ModelResult, doubts: list[Doubt], rulings: list[ModelResult]
) -> list[Route]:
    registry, plan = ctx.read(Registry.load), _plan_of(result)
    remarks = [] if result.ok else [f"The last plan was unusable: {result.problem}."]
    chosen = _continued(registry, plan, remarks)
    ruled = enumerate(zip(doubts, rulings, strict=True), 1)
    critics = {doubt.about: (path_beside(ctx, "critic", seat), ruling) for seat, (doubt, ruling) in ruled}

    def gets_past_the_critic(about: str | int, name: str) -> bool:
        ruling = critics[about][1]
        if not (accepted := bool(ruling.reply and ruling.reply["verdict"] == "new")):
            remarks.append(f"The critic refused {name}: {ruling.reply['reason'] if ruling.reply else ruling.problem}")
        return accepted

    for order in {order.route: order for order in plan.reopen if order.route in critics}.values():
        route = registry.routes[order.route]
        route.paths.append(critics[route.id][0])
        if gets_past_the_critic(route.id, f"to reopen {route.id}"):
            route.blocked, route.fruitless, route.order = "", 0, order.text
            ctx.record("news", text=f"{route.id} is reopened: {' '.join(order.text.split())[:200]}")
            chosen.append(route)
        else:
            route.remarks = [*route.remarks[-1:], f"Already refused as nothing new: {order.text}"]
        save(ctx, route)
    for place, new in enumerate(_searches(ctx, number) + plan.route[:seats]):
        if place not in critics or gets_past_the_critic(place, f"the route {new.mechanism[:100]!r}"):
            chosen.append(route := registry.add(new.kind, new.mechanism, new.claim, new.test))
            route.paths += [critics[place][0]] if place in critics else []
            save(ctx, route)
    urgent = [route for route in registry.with_status("open") if route.kind == "counterexample" and not route.last_wave]
    urgent += [route for route in registry.with_status("open") if route.computed]
    returned = [route for route in registry.with_status("open") if registry.news(route)]
    funded = list({route.id: route for route in (*urgent, *chosen, *returned)}.values())[:seats]
    for seat, route in enumerate(funded, 1):
        route.last_wave = number
        route.paths.append(path_beside(ctx, "explorer", seat))
        save(ctx, route)
    names = [route.id for route in funded]
    ctx.record_turn(
        "wave", number=number, funded=names, remarks=remarks, assessment=plan.assessment, problem=result.problem
    )
    return funded


def _continued(registry: Registry, plan: Plan, remarks: list[str]) -> list[Route]:
    routes = []
    for order in plan.fund:
        if (route := registry.routes.get(order.route)) and registry.status(route) == "open":
            route.order = order.text
            routes.append(route)
        else:
            remarks.append(f"{order.route} is not an open route, so it was not funded.")
    return routes
