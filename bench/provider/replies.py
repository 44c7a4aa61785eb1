"""A valid reply of about 8 kB for each role, different for each seed. Its checkers pass what they see."""

import random
import re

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


def _prose(chance: random.Random, size: int) -> str:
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


def reply_for(role: str, prompt: str, seed: str) -> str:
    chance = random.Random(seed)
    if role == "verifier":
        edits = (
            ("proofs.md", "append", _prose(chance, SIZE * 4 // 10)),
            ("notes.md", "append", _prose(chance, SIZE * 3 // 10)),
            ("output.md", "replace", f"Simulated text, not mathematics.\n\n{_prose(chance, SIZE // 10)}"),
        )
        return review(_prose(chance, SIZE // 10), edits)
    if role == "solver":
        argument, outcome = _prose(chance, SIZE * 9 // 10), _prose(chance, SIZE // 10)
        return f"<argument>\n{argument}\n</argument>\n<outcome>\n{outcome}\n</outcome>\n<verdict>proved</verdict>"
    if role == "condenser" and (asked := re.search(r"at most (\d+) words\.", prompt[-200:])):
        return _prose(chance, min(SIZE, int(asked[1]) * 4))
    return _prose(chance, SIZE)
