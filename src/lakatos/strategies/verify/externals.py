"""The theorems that a claim quotes: those that a model has listed, and each numbered citation that it has missed."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, Field

from lakatos.papers import references
from lakatos.papers.literature import citations
from lakatos.papers.literature.words import keywords
from lakatos.trust.facts import External


class Citation(BaseModel):
    source: str = Field(min_length=1)
    key: str = ""  # in the text's bibliography
    text: str = Field(min_length=1)


class Quotations:
    """Of one text. `listed` and `asides` are those of all its claims."""

    def __init__(self, text: str, listed: Sequence[Citation], asides: Sequence[Citation]) -> None:
        self._entries = references.entries(text)
        self._listed, self._asides = listed, asides

    def of(self, own: Sequence[Citation], proof: str, expand: Callable[[str], str]) -> tuple[External, ...]:
        found = list(own)
        for cited in references.numbered_citations(proof, self._entries):
            if not any(cited.is_meant_by(each.key, each.source) for each in (*found, *self._asides)):
                elsewhere = [each for each in self._listed if cited.is_meant_by(each.key, each.source)]
                found += elsewhere or [Citation(source=f"{cited.work.rstrip('.')}, {cited.place}", text=cited.sentence)]
        return tuple(dict.fromkeys(External(expand(each.text), self._in_full(each)) for each in found))

    def _in_full(self, citation: Citation) -> str:
        """With the bibliography's own entry for the work, so that no title is left to a model's memory."""
        entry = next((self._entries[key] for key in references.keys_in(citation.key) if key in self._entries), None)
        source = " ".join(citation.source.split())
        if entry is None and not External("", source).is_named:
            named = set(keywords(citations.without_places(source)))
            fitting = [each for key, each in self._entries.items() if named and named <= {*keywords(f"{key} {each}")}]
            entry = fitting[0] if len(fitting) == 1 else None
        if entry is None:
            return source
        return ", ".join([entry.rstrip("."), *citations.pinpoints(source)])
