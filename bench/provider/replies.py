"""A valid reply of about 8 kB for each role, different for each seed. Its checkers pass what they see."""

import base64
import json
import random
import re
from collections.abc import Callable
from typing import Any

import pypdfium2

from bench.provider import constructing, paper_replies, polishing
from bench.provider.tags import block

SIZE = 8_000
_OPENINGS = ("Suppose that", "By the last step", "It remains to see that", "Comparing terms,", "For large $n$,")
_CLAIMS = (
    r"$\frac{{{a}}}{{{b}}} < \beta_{{{c}}}$",
    r"$\nabla f_{{{a}}}(x) \neq {b}$ on $[0, {c}]$",
    r"$\sum_{{k=1}}^{{{a}}} t_k \equiv {b} \pmod{{{c}}}$",
    r"$\theta(G_{{{a}}}) \le {b} \cdot \rho^{{{c}}}$",
)


def role_of(prompt: str) -> str:
    found = re.search(r"^You are (?:an?|the) (research mathematician|\w+)", prompt, re.M)
    return {"research mathematician": "solver"}.get(found[1], found[1]) if found else "other"


def prose(chance: random.Random, size: int) -> str:
    paragraphs: list[str] = []
    while sum(map(len, paragraphs)) < size:
        numbers = ({name: chance.randrange(2, 10_000) for name in "abc"} for _ in range(4))
        sentences = (f"{chance.choice(_OPENINGS)} {chance.choice(_CLAIMS).format(**each)}." for each in numbers)
        paragraphs.append(" ".join(sentences))
    return "\n\n".join(paragraphs)


def review(
    feedback: str = "The argument holds.",
    edits: tuple[tuple[str, str, str], ...] = (),
    verdict: str = "proved",
    blocking: tuple[str, ...] = (),
) -> str:
    blocks = [
        f"<feedback>\n{feedback}\n</feedback>",
        *(f"<blocking>\n{issue}\n</blocking>" for issue in blocking),
        *(f'<edit document="{name}" mode="{mode}">\n{text}\n</edit>' for name, mode, text in edits),
        f"<verdict>{verdict}</verdict>",
    ]
    return "\n".join(blocks)


def ruling(verdict: str, tag: str = "report", text: str = "I checked each step.") -> str:
    return block(tag, text) + block("verdict", verdict)


def audit(*findings: tuple[str, str], prompt: str = "", report: str = "I checked each step.") -> str:
    """It fails with any findings, each a quote and a reason, and closes the earlier ones that `prompt` lists."""
    raised = (block("finding", block("quote", quote) + block("reason", reason)) for quote, reason in findings)
    closed = (block("closed", "Mended.", finding=n) for n in re.findall(r"^<earlier_finding_(\d+)>", prompt, re.M))
    return "".join([*raised, *closed, ruling("fail" if findings else "pass", text=report)])


def judgement(extent: str = "full", side: str = "proves", text: str = "No difference.") -> str:
    return block("comparison", text) + block("side", side) + block("extent", extent)


def claim(
    name: str, statement: str = "", proof: str = "", ideas: tuple[str, ...] = (), more: str = "", **given: str
) -> str:
    parts = [("statement", statement), ("proof", proof), *(("idea", idea) for idea in ideas)]
    return block("claim", "".join(block(tag, text) for tag, text in parts if text) + more, name=name, **given)


def attempt(argument: str, verdict: str = "proved", looks: bool = True, **more: str) -> str:
    """The solver of `auto` also `looks` the problem over."""
    fields = {"argument": argument, "outcome": "So it stands."} | ({"problem_is": "clear"} if looks else {}) | more
    return "".join([*map(block, fields, fields.values()), f"<verdict>{verdict}</verdict>"])


def new_route(mechanism: str, kind: str = "proof") -> str:
    return block(
        "route",
        block("mechanism", mechanism) + block("claim", "The statement.") + block("test", "Try n = 2."),
        kind=kind,
    )


def plan(*blocks: str) -> str:
    return "".join([block("assessment", "Work goes on."), *blocks])


def exploration(*claims: str, notes: str = "Some notes.", gap: str = "None", obstruction: str = "None") -> str:
    fields = {"notes": notes, "gap": gap, "obstruction": obstruction, "test": "Try n = 3."}
    return "".join(
        [*claims, *map(block, fields, fields.values()), block("progress", "advanced" if claims else "stalled")]
    )


def assessment(gap: str = "easier", cause: str = "method", reason: str = "A step is missing.") -> str:
    return block("reason", reason) + block("gap", gap) + block("cause", cause)


def document(body: str, options: str = "12pt") -> str:
    return f"\\documentclass[{options}]{{article}}\n\\begin{{document}}\n{body}\n\\end{{document}}"


def revision(body: str | None = None, ready: bool = True, **more: str) -> str:
    answer = block("answer", document(body)) if body else ""
    return "".join([answer, *map(block, more, more.values()), block("ready", "yes" if ready else "no")])


def critique(verdict: str = "accept", *gaps: str, score: int | None = None, report: str = "I read it.") -> str:
    """A gap that starts with its id, such as "G1 ", is an earlier one."""
    raised = (block("gap", gap, **({"id": gap[:2]} if re.match(r"G\d ", gap) else {})) for gap in gaps)
    mark = {"accept": 7, "partial": 3, "reject": 1}[verdict] if score is None else score
    return "".join([block("report", report), *raised, block("score", str(mark)), block("verdict", verdict)])


def script(code: str, language: str = "python") -> str:
    return block("script", code, language=language)


def listed(quote: str, query: str = "graphs") -> str:
    return block("problem", block("quote", quote) + block("gist", f"It asks: {quote[:80]}") + block("query", query))


def listing(*problems: str) -> str:
    return "".join([*problems, block("summary", "A paper.")])


def ruled(problem: int, status: str = "open", quote: str = "", **more: str) -> str:
    body = block("reason", "So it reads.") + block("quote", quote) * bool(quote)
    return block("ruling", body, problem=str(problem), status=status, **more)


def task(problem: str) -> str:
    fields = {"title": "A task", "definitions": "None.", "problem": problem, "known": "", "answer": "A proof."}
    return "".join(map(block, fields, fields.values()))


def screening(kind: str = "proof", progress: int = 4, text: str = "It proves the statement.") -> str:
    return block("claim", text) + block("query", "graphs") + block("progress", str(progress)) + block("kind", kind)


def appraisal(verdict: str = "audit") -> str:
    return block("gaps", "None seen.") + block("overlap", "None seen.") + ruling(verdict, "comparison")


def note(statement: str, proof: str) -> str:
    fields = {"title": "A note", "question": "The problem.", "statement": statement, "proof": proof, "idea": "Induct."}
    return "".join(map(block, fields, fields.values()))


def inspection(prompt: str, *findings: tuple[str, str], **said: str) -> str:
    """Unless told otherwise it passes, and quotes the problem as the source has it."""
    places = (
        re.search(rf"^<{tag}>\n(.*?)\n</{tag}>", prompt, re.M | re.S)
        for tag in ("where_the_problem_was_found", "source")
    )
    usual = {"asked": next(each[1] for each in places if each), "reading": "The same.", "supported": "yes"}
    usual |= {"completeness": "full", "side": "proves", "limits": "None.", "severity": "none", "fixable": "yes"}
    fields = usual | {"priority": "3"} | said
    return "".join(map(block, fields, fields.values())) + audit(*findings, prompt=prompt)


def collation(verdict: str, quote: str = "", text: str = "It is there.") -> str:
    return block("quote", quote) * bool(quote) + ruling(verdict, "comparison", text)


def planting(line: int, replacement: str) -> str:
    return block("fault", "That step is false.") + block("line", str(line)) + block("replacement", replacement)


def _find(chance: random.Random, prompt: str) -> str:
    """The first hints, whatever they are."""
    hints = re.findall(r"^<hint_\d+>\n(.*?)(?:\.\.\.)?\n</hint_", prompt, re.M | re.S)
    return listing(*map(listed, hints[:3]))


def _write(chance: random.Random, prompt: str) -> str:
    plan = {"plan": prose(chance, 1)} if "<gap_that_survived>" in prompt else {}
    return revision(prose(chance, SIZE - 1000), notes=prose(chance, 500), message=prose(chance, 1), **plan)


def _split(chance: random.Random, prompt: str) -> str:
    last = int(re.findall(r"^(\d+)\| ", prompt, re.M)[-1])
    lemma = claim("Lemma 1", prose(chance, 1), ideas=("Count twice.",), lines=f"1-{last // 2}") if last > 1 else ""
    uses = {"uses": "Lemma 1"} if lemma else {}
    return lemma + claim("Main result", prose(chance, 1), ideas=("Induct.",), lines=f"{last // 2 + 1}-{last}", **uses)


def _collate(chance: random.Random, prompt: str) -> str:
    """It finds every quotation, in the longest line of the source."""
    source = re.search(r"^<source_*>\n.*?\n\n(.*)\n</source_*>", prompt, re.M | re.S)
    return collation("same", " ".join(max(source[1].splitlines(), key=len).split()[:30]) if source else "")


def _explore(chance: random.Random, prompt: str) -> str:
    """A lemma while nothing is established, and then a resolution built on one."""
    known = re.findall(r"^<established_(C-\w+)>", prompt, re.M)
    given = {"uses": known[0], "settles": "problem"} if known else {"settles": "route"}
    recheck = block("recheck", "It holds.")
    return exploration(claim("Lemma A", prose(chance, 1), prose(chance, SIZE - 1000), ("Induct.",), recheck, **given))


_OTHER_ROLES: dict[str, Callable[[random.Random, str], str]] = {
    **paper_replies.ROLES,
    **polishing.ROLES,
    **constructing.ROLES,
    "finder": _find,
    "resolver": lambda chance, prompt: "".join(ruled(int(n)) for n in re.findall(r"^<problem_(\d+)>", prompt, re.M)),
    "librarian": lambda chance, prompt: ruling("unsettled", "summary", prose(chance, 1)),
    "querier": lambda chance, prompt: block("query", "graphs"),
    "collator": _collate,
    "recaller": lambda chance, prompt: ruling("known", "statement", prose(chance, 1)),
    "arbiter": lambda chance, prompt: ruling("compatible"),
    "writer": lambda chance, prompt: task(prose(chance, 1000)),
    "newcomer": lambda chance, prompt: ruling("complete"),
    "proofreader": lambda chance, prompt: ruling("faithful", text=prose(chance, 1000)),
    "screener": lambda chance, prompt: screening(text=prose(chance, 500)),
    "appraiser": lambda chance, prompt: appraisal(),
    "editor": lambda chance, prompt: note(prose(chance, 1), prose(chance, SIZE - 1000)),
    "inspector": lambda chance, prompt: inspection(prompt, priority=str(chance.randint(1, 5))),
    "author": _write,
    "expositor": _write,
    "reviewer": lambda chance, prompt: critique(report=prose(chance, SIZE)),
    "referee": lambda chance, prompt: critique(report=prose(chance, SIZE)),
    "examiner": lambda chance, prompt: judgement(text=prose(chance, SIZE)),
    "splitter": _split,
    "judge": lambda chance, prompt: judgement(text=prose(chance, SIZE)) + block("closed", "It is new."),
    "auditor": lambda chance, prompt: audit(prompt=prompt, report=prose(chance, SIZE)),
    "planter": lambda chance, prompt: planting(1, prose(chance, 1)),
    "grader": lambda chance, prompt: ruling("pass", text=prose(chance, SIZE)),
    "comparer": lambda chance, prompt: ruling("valid", text=prose(chance, SIZE)),
    "coordinator": lambda chance, prompt: plan(*(new_route(prose(chance, 1)) for _ in range(2))),
    "explorer": _explore,
    "critic": lambda chance, prompt: ruling("new", "reason", prose(chance, SIZE)),
    "assessor": lambda chance, prompt: assessment(reason=prose(chance, SIZE)),
}


def transcript(body: dict[str, Any]) -> str:
    """The longer words of the PDF in a request."""
    attached = re.search(r"JVBERi[\w+/=-]+", json.dumps(body))
    pages = pypdfium2.PdfDocument(base64.urlsafe_b64decode(attached[0])) if attached else ()
    return block(
        "text", " ".join(re.findall(r"\w{4,}", " ".join(each.get_textpage().get_text_range() for each in pages)))
    )


def reply_for(role: str, prompt: str, seed: str) -> str:
    chance = random.Random(seed)
    if role in _OTHER_ROLES:
        return _OTHER_ROLES[role](chance, prompt)
    if role == "verifier":
        edits = (
            ("proofs.md", "append", prose(chance, SIZE * 4 // 10)),
            ("notes.md", "append", prose(chance, SIZE * 3 // 10)),
            ("output.md", "replace", f"Simulated text, not mathematics.\n\n{prose(chance, SIZE // 10)}"),
        )
        return review(prose(chance, SIZE // 10), edits)
    if role == "solver":
        return attempt(prose(chance, SIZE * 9 // 10), outcome=prose(chance, SIZE // 10), looks="<problem_is>" in prompt)
    if role == "condenser" and (asked := re.search(r"at most (\d+) words\.", prompt[-200:])):
        return prose(chance, min(SIZE, int(asked[1]) * 4))
    return prose(chance, SIZE)
