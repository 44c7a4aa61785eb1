import pytest

from lakatos.studies.statistics import paired, rate


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    [
        # With no event the upper limit solves (1 - p)^15 = 0.025: p = 1 - exp(-3.68888 / 15) = 0.21802.
        (0, 15, 0, 0.21802),
        # With all of them the lower limit solves p^10 = 0.025: p = exp(-0.368888) = 0.69150.
        (10, 10, 0.69150, 1),
        # 1 - (1 - p)^2 = 0.025 gives p = 1 - sqrt(0.975) = 0.01258, and 1 - p^2 = 0.025 gives sqrt(0.975).
        (1, 2, 0.01258, 0.98742),
        # Lower: 1 - 0.975^(1/10) = 0.00253. Upper: (1 - p)^9 (1 + 9p) at p = 0.44502 is 0.004995 x 5.00518 = 0.0250.
        (1, 10, 0.00253, 0.44502),
        # 1 - exp(-3.68888 / 5000) = 0.00074.
        (0, 5000, 0, 0.00074),
        (0, 0, 0, 1),
    ],
)
def test_the_interval_of_a_rate_is_the_exact_one(count, of, low, high):
    found = rate(count, of)
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-5)
    assert found.rate == (count / of if of else None)


def outcomes(only_first, only_second, both=0, neither=0):
    kinds = {(True, False): only_first, (False, True): only_second, (True, True): both, (False, False): neither}
    return [pair for pair, count in kinds.items() for _ in range(count)]


def test_a_paired_difference():
    # Of 18 pairs, 7 and 1 disagree. Adjusted: 8/20 and 2/20, so the centre is 0.3 and the variance
    # (0.5 - 0.09) / 20 = 0.0205. The margin is 1.95996 x 0.143178 = 0.28062. McNemar: 2 (1 + 8) / 2^8 = 0.0703125.
    found = paired(outcomes(7, 1, both=6, neither=4))
    assert (found.difference, found.low, found.high, found.p_value) == pytest.approx(
        (6 / 18, 0.01938, 0.58062, 0.0703125), abs=1e-5
    )
    assert not found.is_clear  # the interval alone would say that it is
    mirrored = paired(outcomes(1, 7, both=6, neither=4))
    assert (mirrored.low, mirrored.high) == pytest.approx((-0.58062, -0.01938), abs=1e-5)


def test_six_disagreements_one_way_are_the_fewest_that_tell():
    # 2 / 2^5 = 0.0625 and 2 / 2^6 = 0.03125, which is below 0.05 and above 0.05 / 2.
    assert [paired(outcomes(count, 0)).p_value for count in (5, 6)] == pytest.approx([0.0625, 0.03125])
    assert [paired(outcomes(n, 0), tests).is_clear for n, tests in ((5, 1), (6, 1), (6, 2))] == [False, True, False]


def test_agreement_on_a_few_pairs_is_no_proof_of_equality():
    # 1/10 and 1/10: the margin is 1.95996 x sqrt(0.2 / 10) = 0.27718.
    found = paired(outcomes(0, 0, both=8))
    assert (found.difference, found.low, found.high, found.p_value) == pytest.approx(
        (0, -0.27718, 0.27718, 1), abs=1e-5
    )
    assert (paired([]).difference, paired([]).is_clear) == (None, False)
