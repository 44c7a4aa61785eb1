"""What is done inside a sandbox. Each task reads the files beside it, and leaves what it finds in its own folder."""

import json
import signal
import time
from pathlib import Path
from typing import Any

from lakatos.tools.scoring import plain_data, variations, verify

RESULT = "result.json"
BEST = "best.json"
REFUSED = "refused.json"  # the last object of a program, if the scorer did not accept it
_SECONDS_OVER = 3  # that a program may take to yield its last object


def _given(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _keep(name: str, text: str) -> None:
    """Whole or not at all, since a limit may end the process at any moment."""
    Path(f"{name}.part").write_text(text, "utf-8")
    Path(f"{name}.part").replace(name)


def _as_json(value: Any) -> str:
    def plain(part: Any) -> Any:
        if not hasattr(part, "tolist"):  # as NumPy's arrays and numbers have
            raise TypeError(f"An object is plain data, and cannot hold a {type(part).__name__}.")
        return part.tolist()

    return json.dumps(value, default=plain)


def inspect() -> None:
    scorer = verify.load(_given("scorer.py"))
    if not callable(scorer.get("score")):
        raise SystemExit("It defines no function score(obj).")
    _keep(RESULT, json.dumps({"minimise": bool(scorer["MINIMISE"])} if "MINIMISE" in scorer else {}))


def score() -> None:
    code, text = _given("scorer.py"), _given("object.json")
    _keep(RESULT, json.dumps(rough := verify.as_written(code, text)))
    if rough["status"] != "invalid":
        _keep(RESULT, json.dumps(verify.confirmed(code, text, rough)))


def score_exactly() -> None:
    """Of many objects, to compare two scorers."""
    code = _given("scorer.py")
    _keep(RESULT, json.dumps([verify.exactly(code, text) for text in json.loads(_given("objects.json"))]))


def repair() -> None:
    code = _given("scorer.py")
    for text in variations.repairs(_given("object.json")):
        if (status := verify.verdict(code, text)["status"]) in ("exact", "floating"):
            return _keep(BEST, text) if status == "exact" else None
    return None


def draw() -> None:
    scorer = verify.load(_given("scorer.py"))
    _keep(RESULT, _as_json(scorer["draw"](json.loads(_given("object.json")))))


def list_examples() -> None:
    _keep(RESULT, json.dumps(list(map(_as_json, verify.load(_given("examples.py"))["examples"]()))))


def search() -> None:
    """The scores here only choose what is handed in. The program could change them, so none leaves this sandbox."""
    order = json.loads(_given("order.json"))
    starts, scorer, best = json.loads(_given("starts.json")), verify.load(_given("scorer.py")), None
    known, deadline = set(map(json.dumps, starts)), time.monotonic() + order["seconds"]
    if alarm := getattr(signal, "alarm", None):  # Pyodide and Windows have none, and the sandbox's limit serves
        alarm(round(order["seconds"]) + _SECONDS_OVER)
    import program  # type: ignore[import-not-found]

    found = program.search(starts, order["seconds"], order["seed"])
    for each in found if hasattr(found, "__next__") else [found]:
        if (text := _as_json(each)) not in known:
            try:
                plain_data.read(text)
                merit = verify.score_of(scorer, text) * (-1 if order["minimise"] else 1)
            except Exception:
                _keep(REFUSED, text)
            else:
                Path(REFUSED).unlink(missing_ok=True)
                if best is None or merit > best:
                    best = merit
                    _keep(BEST, text)
        if time.monotonic() > deadline + _SECONDS_OVER / 2:
            break
