"""Replies for a search. Whatever the task, an object is a set of numbers below 100, and scores its size."""

from bench.provider.tags import block

SCORER = """def score(obj):
    if not isinstance(obj, list) or not all(isinstance(each, int) and 0 <= each < 100 for each in obj):
        raise ValueError("it is no list of numbers below 100")
    if len(set(obj)) < len(obj):
        raise ValueError("a number is in it twice")
    return len(obj)
"""
_EXAMPLES = "def examples():\n    return [[], [1, 2], [0, 99], [100], [3, 3]]"
_PROGRAM = "def search(starts, seconds, seed):\n    yield list(range(max(map(len, starts), default=0) + {step}))"


def rendering(scorer: str = SCORER, examples: str = _EXAMPLES, goal: str = "maximise") -> str:
    return block("goal", goal) + block("scorer", scorer) + block("examples", examples)


def formulation(scorer: str = SCORER, **more: str) -> str:
    said = {"form": "A list of numbers.", "quantity": "its size", "argument": "Each condition is tested."}
    return "".join(map(block, said, said.values())) + rendering(scorer, **more)


def proposal(program: str, idea: str = "It adds numbers.") -> str:
    return block("idea", idea) + block("program", program)


ROLES = {
    "formulator": lambda chance, prompt: formulation(),
    "rival": lambda chance, prompt: rendering(),
    "programmer": lambda chance, prompt: proposal(_PROGRAM.format(step=chance.randint(1, 3))),
}
