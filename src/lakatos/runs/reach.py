"""Refusing a run that would reach further than it may: past --offline, with a manuscript, or to the proof."""

from lakatos.errors import LakatosError
from lakatos.flow.census import Census
from lakatos.flow.seats import Seating
from lakatos.models.backends import embedded
from lakatos.runs.option_layers import Options
from lakatos.runs.stored_setup import Settings
from lakatos.strategies.verify import blindness
from lakatos.tools.sandbox import Sandbox


def require_limits(options: Options, seating: Seating, before: Settings | None) -> None:
    """`before` is how a run that goes on was set."""
    if seating.checking:
        blindness.require(seating)
    if options.offline and options.literature and not (before and before.options.literature):
        raise LakatosError("--literature searches the web, which --offline forbids. Add --no-literature.")
    require_offline(options, seating)


def require_discretion(seating: Seating, census: Census) -> None:
    """Of a confidential workflow. Its seats have no tool that reaches out."""
    if roles := [role for role, nodes in census.nodes.items() if any(node.web_search for node in nodes)]:
        raise LakatosError(f"The workflow is confidential, so no node of the {roles[0]} can have `web_search`.")
    models = (choice.model for seat in seating.seats.values() for choice in seat.choices)
    if name := next(filter(blindness.always_searches, models), None):
        raise LakatosError(f"{name} searches the web at every call, and this work is confidential. Name another model.")


def require_offline(options: Options, seating: Seating) -> None:
    """If the run is to be. A worker asks again, as its machine may lack what the planner's has."""
    if not options.offline:
        return
    if options.allow_unsandboxed and Sandbox.find().bwrap is None:
        raise LakatosError(
            "Outside a sandbox a script can use the network, which --offline forbids. Turn --allow-unsandboxed off."
        )
    for name in dict.fromkeys(choice.model for seat in seating.seats.values() for choice in seat.choices):
        if blindness.always_searches(name):
            raise LakatosError(f"{name} searches the web at every call, which --offline forbids. Name another model.")
        if (spec := seating.models[name]).provider == "embedded" and not embedded.is_downloaded(spec.model_id):
            raise LakatosError(
                f"{spec.model_id} has not been downloaded, and --offline forbids that. "
                "Run once with --no-offline, or name another model with --model."
            )
