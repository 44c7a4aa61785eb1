"""Whether checkers are asked with the ladder's own prompts. Any others count only once a person has approved them."""

from lakatos.flow import Context
from lakatos.store import texts
from lakatos.strategies import releases


def digest_of(files: dict[str, str]) -> str:
    """Of all that the user wrote of a workflow, since any part of it can reach a prompt."""
    return texts.digest(texts.to_json(sorted([name, text] for name, text in files.items() if not name.startswith("@"))))


def own(ctx: Context) -> str:
    """The digest to approve, or nothing if the block stands in a built-in file or in an unchanged copy."""
    if ctx.file.startswith("@"):
        return ""
    files = ctx.files()
    return ctx.shared(f"own {ctx.file}", lambda: "" if releases.is_the_ladder(files, ctx.file) else digest_of(files))


def has_own_checkers(files: dict[str, str]) -> bool:
    """For a warning, and for checks that were recorded with no word of their file."""
    recording = (name for name, text in files.items() if "verify.checks" in text or "assess.auditing" in text)
    return any(not (name.startswith("@") or releases.is_the_ladder(files, name)) for name in recording)
