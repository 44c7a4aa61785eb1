"""Errors that say whether to wait, to give up, or to take no for an answer."""

# ruff: noqa: F811 (fixtures are imported)

import time

import pytest

from bench.harness import MODELS
from tests.front import front, recorded  # noqa: F401
from tests.support import statuses


def test_credit_that_open_requests_hold_is_waited_for(solve, front):
    front.answer("POST", *recorded("openrouter-in-flight-402"), times=1)
    report = solve(model=MODELS["openrouter"], strategy="direct")

    assert (report.state, statuses(report)) == ("completed", ["failed", "answered"])
    assert report.call_log[1].started_at - report.call_log[0].started_at >= 1  # the Retry-After in its body


@pytest.mark.parametrize("request_line", ["GET /v1/responses/", "POST /v1/responses$"])
@pytest.mark.parametrize("code", ["bio_policy", "misalignment_policy_violation"])
def test_a_job_that_a_policy_blocks_is_a_refusal_and_is_bought_once(solve, front, workspace, request_line, code):
    status, job = recorded("openai-job-blocked")
    front.answer(request_line, status, job | {"error": job["error"] | {"code": code}})
    report = solve(model=MODELS["responses"], strategy="direct")
    workspace.resume(report.run)

    assert (statuses(report), len(front.asked("POST"))) == (["refused"], 1)
    assert "Blocked by policy" in report.call_log[0].problem


@pytest.mark.parametrize(
    ("code", "bought"),
    [("data_residency_mismatch", 1), ("image_parse_error", 1), ("a_new_code", 1), ("server_error", 3)],
)
def test_a_failed_job_is_bought_again_only_if_the_server_was_at_fault(solve, front, code, bought):
    status, job = recorded("openai-job-blocked")
    front.answer("GET /v1/responses/", status, job | {"error": {"code": code, "message": "No."}})
    report = solve(model=MODELS["responses"], strategy="direct", budget=100)

    assert (statuses(report), len(front.asked("POST"))) == (["unknown"] * bought, bought)


def test_geminis_daily_quota_parks_the_run_until_midnight_in_california(solve, front):
    front.answer("POST", *recorded("gemini-daily-quota"))
    report = solve(model=MODELS["gemini"], strategy="direct")

    assert (report.waiting_for, len(front.asked("POST"))) == ("reset", 1)
    assert 0 < report.until - time.time() <= 24 * 3600
    assert time.gmtime(report.until + 1)[3:5] == (8, 0)


@pytest.mark.parametrize(
    ("violation", "waits_for"),
    [({"quotaId": "RequestsPerDay-FreeTier", "quotaValue": "0"}, "credit"), ({"quotaId": "RequestsPerMinute"}, None)],
)
def test_a_key_without_quota_is_told_from_a_busy_minute(solve, front, violation, waits_for):
    status, body = recorded("gemini-daily-quota")
    body["error"]["details"][0]["violations"] = [violation]
    front.answer("POST", status, body, times=1)
    report = solve(model=MODELS["gemini"], strategy="direct")

    assert report.waiting_for == waits_for
    assert ("the key has no quota" in (report.reason or "")) == bool(waits_for)
