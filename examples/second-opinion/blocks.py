from collections import Counter
from typing import Literal

from lakatos.flow import Context, ModelResult, Tagged


class Opinion(Tagged):
    reason: str
    vote: Literal["yes", "no"]


def count(ctx: Context, results: list[ModelResult]) -> dict[str, int]:
    opinions = [Opinion.model_validate(result.reply) for result in results if result.ok]
    ctx.write("notes.md", "".join(f"- {each.vote}: {each.reason}\n" for each in opinions))
    return Counter(each.vote for each in opinions)
