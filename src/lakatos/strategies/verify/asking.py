"""The block of ask.yaml."""

from lakatos.flow import Context, ModelResult


def save_answer(ctx: Context, question: str, result: ModelResult) -> None:
    ctx.write("output.md", f"> {' '.join(question.split())}\n\n{result.text}\n")
