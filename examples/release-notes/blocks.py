from lakatos.flow import Context, ModelResult


def save(ctx: Context, results: list[ModelResult]) -> int:
    ctx.write("RELEASE.md", "".join(f"- {each.text}\n" for each in results))
    return len(results)
