"""The built-in strategies. Each is an ordinary workflow file, with its prompts and blocks beside it."""

from pathlib import Path

from lakatos.errors import LakatosError, suggest

BUILT_IN = {file.parent.name: file for file in sorted(Path(__file__).parent.glob("*/workflow.yaml"))}


def locate(strategy: str) -> Path:
    if strategy in BUILT_IN:
        return BUILT_IN[strategy]
    if strategy.lower().endswith((".yaml", ".yml")):
        return Path(strategy).expanduser()
    raise LakatosError(f"There is no strategy {strategy!r}, nor is that a .yaml file; {suggest(strategy, BUILT_IN)}")
