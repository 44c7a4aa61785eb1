"""Texts as HTML. It is apart from `Workspace` because it is slow to load."""

from functools import lru_cache

from markupsafe import Markup

from lakatos.export.hypertext import Typesetter
from lakatos.export.prose.reader import Origin, showable

LONGEST_TYPESET = 300_000


class Remembering(Typesetter):
    """A live page asks for the same texts again and again."""

    def html(self, text: str, origin: Origin = "remark") -> Markup:
        return (
            Markup("<pre>{}</pre>").format(showable(text)) if len(text) > LONGEST_TYPESET else _html(self, text, origin)
        )


_html = lru_cache(maxsize=4096)(Typesetter.html)


@lru_cache(maxsize=64)
def typesetter(problem: str = "", proofs: str = "", claims_at: str = "") -> Typesetter:
    return Remembering(problem[:LONGEST_TYPESET], proofs[:LONGEST_TYPESET], claims_at)
