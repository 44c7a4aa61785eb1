"""What can be seen to be wrong with a search's inputs without running anything. A forecast refuses it already."""

import ast

from lakatos.errors import LakatosError
from lakatos.flow.inputs import GivenFile
from lakatos.tools.sandbox import Sandbox
from lakatos.tools.scoring import plain_data

LONGEST_CODE = 100_000


def parsed(code: str) -> ast.Module:
    if len(code) > LONGEST_CODE:
        raise ValueError(f"it has more than {LONGEST_CODE:,} characters")
    try:
        return ast.parse(code)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"it is not valid Python: {error}".replace("<unknown>, ", "")) from None


def require_sound(sandbox: Sandbox, scorer: GivenFile | None, start: GivenFile | None) -> None:
    if not sandbox.can_run:
        raise LakatosError(f"A search runs programs that models write, so it needs a sandbox. {sandbox.problem}")
    for what, file, read in (("scorer", scorer, parsed), ("start", start, plain_data.canonical)):
        try:
            if file:
                read(file.text)
        except ValueError as error:
            raise LakatosError(f"{file and file.name} cannot be the {what}: {error}.") from None
