import json
import random
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import mpmath
import pytest

from lakatos.tools.scoring import plain_data, variations, verify
from tests.support import ROOT

EXAMPLES = ROOT / "examples" / "construct"
RECORDS = ROOT.parent / "shared" / "data" / "constructions" / "records.json"


def judged(body, obj, head="import math"):
    lines = "\n".join(f"    {line}" for line in body.split("\n"))
    return verify.verdict(f"{head}\ndef score(obj):\n{lines}", obj if isinstance(obj, str) else json.dumps(obj))


@pytest.fixture
def published():
    if not RECORDS.exists():
        pytest.skip("the published objects are not beside this checkout")
    return json.loads(RECORDS.read_text())


@pytest.mark.parametrize(
    ("name", "as_published", "score"),
    [
        ("circle-packing", "invalid", "2.635983084917"),
        ("difference-bases", "exact", "2.639027469506"),
        ("heilbronn-triangles", "invalid", "0.036529889880"),
        ("min-distance-ratio-2d", "exact", "3.590162407473"),
    ],
)
def test_the_example_scorers_score_the_published_objects(published, name, as_published, score):
    code, text = (EXAMPLES / f"{name}.py").read_text(), json.dumps(published[name])
    assert verify.verdict(code, text)["status"] == as_published
    verdicts = (verify.verdict(code, each) for each in [text, *variations.repairs(text)])
    found = next(each for each in verdicts if each["status"] == "exact")
    assert found["low"].startswith(score)
    assert found["high"].startswith(score)


def test_the_published_packing_holds_only_within_a_tolerance_and_its_repair_has_no_overlap(published):
    def overlaps(packing, number):
        circles = [list(map(number, each)) for each in packing["circles"]]
        return sum((x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2 for (x, y, r), (u, v, s) in combinations(circles, 2))

    packing = published["circle-packing"]
    lenient = (EXAMPLES / "circle-packing.py").read_text().replace("(r + s) ** 2:", "(r + s) ** 2 - 1e-9:")
    lenient = lenient.replace("r <= x <= 1 - r and r <= y <= 1 - r", "max(r - x, r - y, x + r - 1, y + r - 1) < 1e-9")
    assert (overlaps(packing, Fraction), overlaps(packing, lambda each: Fraction(repr(each)))) == (3, 7)
    assert verify.verdict(lenient, json.dumps(packing))["status"] == "tolerance"
    mended = next(e for e in variations.repairs(json.dumps(packing)) if verify.verdict(lenient, e)["status"] == "exact")
    assert overlaps(json.loads(mended), lambda each: Fraction(repr(each))) == 0


@pytest.mark.parametrize(
    "test",
    [
        "obj[0] > 1 + 1e-9",
        "obj[0] > 1 + 10**-9",
        "obj[0] - 1 > 1 / 10**9",
        "obj[0] > 1 + SLACK",
        "obj[0] > 1 + 10**-DIGITS",
        "obj[0] > 1 + math.pow(10, -9)",
        "obj[0] > 1 + float('1e-9')",
        "(obj[0] - 1) ** 2 >= SLACK**2",
        "Fraction(obj[0]).limit_denominator(10**6) > 1",
        "not np.allclose(obj, [1], atol=1e-8)",
        "np.linalg.norm(np.array([obj[0], 0])) > 1 + SLACK",
        "obj[0] > 1 and not math.isclose(obj[0], 1)",
        "round(obj[0], 8) > 1",
        "abs(obj[0] - 1) >= 1e-6",
        "math.sqrt(obj[0]) > 1 + 1e-9",
        "np.any(np.array(obj, dtype=float) > 1 + 1e-9) or np.isnan(np.array(obj)).any()",
    ],
)
def test_a_tolerance_lets_nothing_through_and_refuses_no_equality(test):
    body, head = (
        f"if {test}:\n    raise ValueError('too large')\nreturn obj[0]",
        "import math, numpy as np\nfrom fractions import Fraction\nSLACK = 1e-7\nDIGITS = 6",
    )
    assert judged(body, [1 + 1e-12], head)["status"] == "tolerance"
    assert judged(body, [1.0], head) == {"status": "exact", "why": "", "low": "1", "high": "1"}


def test_a_package_that_is_missing_gives_no_verdict():
    with pytest.raises(ImportError):
        judged("import no_such_package", [1])


def test_a_rounding_error_lets_nothing_through():
    body = "if obj[0] + obj[1] > 1:\n    raise ValueError('too much')\nreturn len(obj)"
    assert judged(body, [1.0, 1e-17])["status"] == "tolerance"


def test_a_score_that_counts_near_misses_is_not_confirmed():
    assert judged("return sum(abs(x - 1) < 1e-9 for x in obj[0])", [[1.0, 1 + 1e-12]])["status"] == "tolerance"


def test_a_small_constant_that_is_no_tolerance_never_adds_to_a_score():
    assert Decimal(judged("return obj[0] - 1e-7", [1.0])["low"]) == Decimal("0.9999999")
    assert Decimal(judged("return round(obj[0], 5)", [0.123454])["low"]) == Decimal("0.12345")


@pytest.mark.parametrize(
    "body",
    [
        "return math.erf(obj[0])",
        "return 1 if math.gamma(3) > 1 else 0",
        "return float(np.linalg.eigvalsh(np.eye(2))[0])",
        "try:\n    return math.erf(obj[0])\nexcept Exception:\n    return 0.5204998778130465",
        "return int(math.sqrt(2) + math.sqrt(8) >= math.sqrt(18))",
        "return Decimal(1) / 3",
        "return int(np.linalg.matrix_rank([[10**9, 10**9 + 1], [10**9 - 1, 10**9]]))",
        "from scipy.spatial import ConvexHull\nreturn len(ConvexHull([[0, 0], [1, 0], [0, 1]]).vertices)",
        "return len({f'{d:.6f}' for d in (obj[0], obj[0] * 1.0000001)})",
        "return int(round(obj[0] * 1.0000000001 * 1e9) == 500000000)",
        "try:\n    return np.arctan(obj[0])\nexcept Exception:\n    return 0.0",
        "import sympy\nreturn float(sympy.sqrt(2))",
    ],
)
def test_what_cannot_be_decided_exactly_is_not_called_exact(body):
    assert judged(body, [0.5], "import math, numpy as np\nfrom decimal import Decimal")["status"] == "floating"


@pytest.mark.parametrize(
    ("expression", "score"),
    [
        ("min(math.dist(p, q) for p, q in [([0, 0], [1, 1]), ([1, 1], [2, 2])]) ** 2", "2"),
        ("int(math.hypot(0.3, 0.4) == 0.5) + int(math.sqrt(2) <= math.hypot(1, 1))", "2"),
        ("Fraction(obj[0]) * 4 + Fraction(str(obj[0])) * 2", "3"),
        ("int(isinstance(obj[0], float)) + int(type(obj[0]) in (int, float)) + int(obj[0] == obj[0])", "3"),
        ("max(float('-inf'), obj[0] // 0.25, 7.5 % 2) + math.floor(math.pi) + len({0.5, obj[0]})", "6"),
        ("int(isinstance(Fraction(1) / 3, Fraction)) + len('10' * 200)", "401"),
        ("10**30 + 1", str(10**30 + 1)),
    ],
)
def test_ordinary_python_is_run_exactly(expression, score):
    found = judged(f"return {expression}", [0.5], "import math\nfrom fractions import Fraction")
    assert found == {"status": "exact", "why": "", "low": score, "high": score}


@pytest.mark.parametrize(
    ("body", "obj"),
    [
        ("assert np.isclose(obj[0] ** 3 + obj[1] ** 3, obj[2] ** 3)\nreturn 1", [135, 138, 172]),
        ("a = np.array(obj)\nreturn int(a[0] ** 4 + a[1])", [65536, 3]),
        ("return int(np.prod(obj))", list(range(1, 24))),
        ("a = np.zeros(1, dtype=int)\na += obj[0]\nreturn int((a * a).sum())", [2**32]),
    ],
)
def test_numpys_tolerances_and_overflows_confirm_nothing_about_integers(body, obj):
    assert judged(body, obj, "import numpy as np")["status"] == "tolerance"


def test_a_scorer_in_plain_numpy_is_run_exactly():
    body = """points = np.array(obj, dtype=float)
assert points.shape == (3, 2) and np.isfinite(points).all()
distances = np.linalg.norm(points[:, None] - points[np.newaxis], axis=-1)
order, table = np.argsort(points[:, 0]), np.zeros((2, 2))
table[0, 1] = points[order][-1, 0]
print(f"{distances.max():.3f}")
return np.min(distances[np.triu_indices(3, 1)]) + table.sum() + (np.arange(3) / np.arange(1, 4))[1]"""
    found = judged(body, [[0, 0], [0.3, 0.4], [2, 2]], "import numpy as np")
    assert found == {"status": "exact", "why": "", "low": "3", "high": "3"}


def test_the_bounds_enclose_the_true_value_of_random_formulas():
    chance = random.Random(1)
    forms = [
        "({} + {})",
        "({} - {})",
        "({} * {})",
        "({} / (1 + abs({})))",
        "min({}, {})",
        "abs({})",
        "({})**2",
        "({})**3",
    ]
    forms += [
        "m.sqrt(abs({}))",
        "m.sin({})",
        "m.cos({})",
        "m.log(2 + abs({}))",
        "m.atan({})",
        "(2 + abs({})) ** (one / 3)",
    ]

    def formula(depth):
        if depth == 0:
            return chance.choice(["obj[0]", "obj[1]", "m.pi", "m.e"])
        return chance.choice(forms).format(formula(depth - 1), formula(depth - 1))

    confirmed = 0
    for _ in range(150):
        text, obj = formula(3), [round(chance.uniform(-2, 2), 3) for _ in range(2)]
        found = judged(f"obj = obj[0]\nreturn {text}", [obj], "import math as m\none = 1")
        with mpmath.workdps(120):
            true = eval(text, {"m": mpmath, "obj": [mpmath.mpf(str(each)) for each in obj], "one": mpmath.mpf(1)})
            if found["status"] == "exact":
                confirmed += 1
                assert mpmath.mpf(found["low"]) - 1e-100 <= true <= mpmath.mpf(found["high"]) + 1e-100, text
    assert confirmed > 140


@pytest.mark.parametrize(
    "text",
    [
        "[NaN]",
        "[Infinity]",
        "[1e999]",
        '["nan"]',
        '["-inf"]',
        "[true]",
        "[null]",
        '{"a": 1, "a": 2}',
        "[1,",
        "[" * 30 + "]" * 30,
        "[" * 10**5,
        f'"{"x" * 500_001}"',
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_plain_data_is_invalid_whatever_the_scorer_says(text):
    assert judged("return 1", text)["status"] == "invalid"


@pytest.mark.parametrize("value", ["math.nan", "math.inf", "True", "'7'", "None", "[1]", "1j", "obj[0] * 10"])
def test_a_score_has_to_be_a_finite_number(value):
    assert judged(f"return {value}", [1e308])["status"] == "invalid"


@pytest.mark.parametrize("obj", [[1, 2, 2], [1, 1.0], [[0, 1], [0, 1]], {"set": [5, 7, 5]}])
def test_a_duplicate_in_a_set_is_invalid_though_the_scorer_forgets_it(obj):
    body = "return len(obj['set'] if isinstance(obj, dict) else obj)"
    assert "twice" in judged(body, obj)["why"]
    assert judged(body, obj, "MULTISET = True")["status"] == "exact"


def test_a_point_may_not_be_given_twice_even_among_a_fixed_number():
    assert "twice" in judged("assert len(obj) == 2\nreturn 1", [[0.5, 0.5], [0.5, 0.5]])["why"]


@pytest.mark.parametrize(
    ("body", "obj"),
    [
        ("return sum(a != b for a, b in zip(obj, obj[1:]))", [0, 1, 0, 1, 0]),
        ("assert not any(a == b == c for a, b, c in zip(obj, obj[1:], obj[2:]))\nreturn len(obj)", [0, 0, 1, 1]),
        ("return sum(obj['radii'])", {"centres": [1, 2], "radii": [0.25, 0.25]}),
        ("return max(obj) * len(obj) / sum(obj)", [1.0] * 50),
        ("assert len(obj) == 2\nreturn sum(map(sum, obj))", [[1, 0], [1, 0]]),
        ("return len(obj)", '"' + "10" * 200 + '"'),
    ],
    ids=range(6),
)
def test_colourings_matrices_and_words_may_repeat_themselves(body, obj):
    assert judged(body, obj)["status"] == "exact"


def test_an_object_is_kept_in_short_lines_with_no_fence_or_handle_in_it():
    obj = {
        "words": ["```", "C-0a1b2c3d", "S-0a1b2c3d", 'a,"[1,2],\\' * 3],
        "numbers": [0.1 * each for each in range(100)],
    }
    text = plain_data.canonical(json.dumps(obj))
    assert json.loads(text) == obj
    assert max(map(len, text.splitlines())) < 100
    assert not any(each in text for each in obj["words"])
