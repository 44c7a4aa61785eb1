"""Set language models on a mathematical problem, and learn how far the result can be trusted."""

from typing import TYPE_CHECKING, Any

from lakatos.errors import LakatosError

if TYPE_CHECKING:
    from lakatos.workspace import Workspace

__all__ = ["LakatosError", "Workspace"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `lakatos --help` does not wait for the database and model libraries.
    if name == "Workspace":
        from lakatos.workspace import Workspace

        return Workspace
    raise AttributeError(f"module 'lakatos' has no attribute {name!r}")
