"""A user's strategy that is one folder, with an input and a report section."""

from pathlib import Path

WORKFLOW = """name: small-cases
inputs:
  problem: {description: The statement.}
  up_to: {description: The last case to try., default: 3}
  title: {default: Small cases}
  remark: {default: ""}
nodes:
  tried:
    block: blocks.py:try_cases
    with: {up_to: up_to, title: title, remark: remark}
"""
BLOCKS = """from pathlib import Path

Path("imported").touch()


def try_cases(ctx, up_to: int, title: str, remark: str) -> None:
    ctx.section(title, "Not begun.")
    ctx.section("Scratch", "Soon gone.")
    ctx.record("section", title=7)
    ctx.section(title, f"No counterexample up to {up_to}.{remark}")
    ctx.section("Scratch", "")
"""


def small_cases():
    Path("small-cases").mkdir()
    Path("small-cases/workflow.yaml").write_text(WORKFLOW)
    Path("small-cases/blocks.py").write_text(f"{BLOCKS}# {Path.cwd()}\n")  # so that no other test has imported it
    return "small-cases"
