"""Measuring how much of one text stands in another, whatever the case, spacing and punctuation."""

import re

from lakatos.store.proof_index import tokens

IDEA_WORDS = 120
_TWINS = 0.7  # the similarity above which two proofs are one

_PHRASE = 21  # seven words, or three times as many symbols: a formula may well be the key idea
_WORTH_MEASURING = 15
_SHORTEST_PASSAGE = 4
_PROOF_HEADING = re.compile(r"(?:^[#*_ ]*|[.:$*_] +[*_]*)Proof\b|\\begin\{proof\}", re.M)

Phrase = tuple[str, ...]


def phrases(*texts: str) -> set[Phrase]:
    found = set()
    for words in map(tokens, texts):
        weights = [3 if token.isalpha() and len(token) > 1 else 1 for token in words]
        end = weight = 0
        for start in range(len(words)):
            while weight < _PHRASE and end < len(words):
                weight, end = weight + weights[end], end + 1
            if weight >= _PHRASE:
                found.add(tuple(words[start:end]))
            weight -= weights[start]
    return found


def share(of: set[Phrase], within: set[Phrase]) -> float:
    return len(of & within) / len(of) if of else 0.0


def are_twins(one: str, other: str) -> bool:
    if tokens(one) == tokens(other):
        return True
    ours, theirs = phrases(one), phrases(other)
    return min(share(ours, theirs), share(theirs, ours)) >= _TWINS


def blind_ideas(ideas: tuple[str, ...], proof: str, statement: str) -> list[str]:
    """The key ideas that a reconstructor may see: short, and with no phrase of the proof, alone or joined up."""
    private = phrases(proof) - phrases(statement)
    whole = " ".join(tokens(proof))
    kept: list[str] = []
    for idea in ideas:
        together = " ".join([*kept, idea])
        holds_it_all = whole in " ".join(tokens(together))  # a proof may be shorter than a phrase
        if len(together.split()) <= IDEA_WORDS and not phrases(together) & private and not holds_it_all:
            kept.append(idea)
    return kept


def gives_proof_away(givens: list[str], proof: str) -> bool:
    """Whether the statement itself carries the argument. The text before a "Proof" heading only states the claim."""
    argument = phrases(_PROOF_HEADING.split(proof, maxsplit=1)[-1]) or phrases(proof)
    return len(argument) >= _WORTH_MEASURING and share(argument, phrases(*givens)) >= 0.5


def is_quoted_from(quote: str, *texts: str) -> bool:
    pieces = [" ".join(tokens(piece)) for piece in re.split(r"\.\.\.|…", quote)]
    whole = " ".join(tokens(" ".join(texts)))
    return any(pieces) and all(piece in whole for piece in pieces)


def is_a_passage_of(quote: str, text: str) -> bool:
    """A word or two could be from anywhere."""
    return len(tokens(quote)) >= _SHORTEST_PASSAGE and is_quoted_from(quote, text)
