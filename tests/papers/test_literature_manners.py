"""How the library treats the services: their pace, their faults and their keys."""

import asyncio
import logging
import subprocess
import sys
import time
from asyncio import run
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import pairwise

import pytest

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR, SERVICES, Reply, StandIn, feed
from lakatos.errors import LakatosError
from lakatos.papers.literature import Library, service
from lakatos.papers.literature.service import ATTEMPTS, FAILURES_OF_AN_OUTAGE
from tests.support import ROOT, eventually

KEY = "made-up-key-0123456789abcdef"
KEYS = {"OPENALEX_API_KEY": KEY, "SEMANTIC_SCHOLAR_API_KEY": KEY}
ANOTHER_PROCESS = """
import asyncio, os, pathlib
from lakatos.papers.literature import Library
for number in range(4):
    asyncio.run(Library(pathlib.Path("cache"), os.environ.get).search(f"process{number}"))
"""


@pytest.fixture
def services():
    with StandIn() as running:
        running.add("Prime gaps", arxiv_id="2001.00001", doi="10.1000/gaps")
        yield running


@pytest.fixture
def library(services, tmp_path):
    def make(timeout=30, **variables):
        return Library(tmp_path / "cache", (services.variables | variables).get, timeout=timeout)

    return make


def gaps(requests):
    return [later.at - earlier.at for earlier, later in pairwise(requests)]


async def many(library, count, word="query"):
    return await asyncio.gather(*(library.search(f"{word}{number}") for number in range(count)))


def test_the_real_services_pace_cannot_be_lowered(tmp_path, library):
    real = {"ARXIV_BASE_URL": "https://arxiv.org/", "ARXIV_PACE": "0", "OPENALEX_PACE": "2"}
    assert Library(tmp_path, real.get).paces == {ARXIV: 3, OPENALEX: 2, SEMANTIC_SCHOLAR: 1}  # nothing is asked of it
    with pytest.raises(LakatosError, match="ARXIV_PACE must be a number"):
        library(ARXIV_PACE="quick")


def test_the_pace_holds_across_tasks_threads_and_processes(services, library):
    variables = services.variables | {"ARXIV_PACE": "0.1", "PYTHONPATH": str(ROOT / "src")}
    with subprocess.Popen([sys.executable, "-c", ANOTHER_PROCESS], env=variables) as process:
        eventually(lambda: services.requests or process.poll() is not None)
        shared = library(ARXIV_PACE="0.1")
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda word: run(many(shared, 3, word)), ("left", "right")))
    assert len(services.asked(ARXIV)) == 10
    assert min(gaps(services.asked(ARXIV))) >= 0.099


def test_one_request_at_a_time(services, library):
    services.queue(ARXIV, Reply(200, feed([], 0).body, delay=0.3))
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda word: run(library().search(word)), ("left", "right")))
    assert gaps(services.asked(ARXIV))[0] >= 0.3


def test_a_cancelled_search_gives_up_its_turn(services, library):
    async def cancel_then_search(shared):
        searching = asyncio.create_task(shared.search("prime"))
        await asyncio.to_thread(eventually, lambda: services.asked(ARXIV))
        searching.cancel()
        return await asyncio.wait_for(shared.search("prime"), 60)

    services.queue(ARXIV, Reply(delay=600))
    assert run(cancel_then_search(library(timeout=600))).searched == list(SERVICES)


def test_the_same_question_at_once_is_asked_once(services, library):
    async def thrice(shared):
        return await asyncio.gather(*(shared.search("prime") for _ in range(3)))

    assert [len(found.records) for found in run(thrice(library()))] == [1, 1, 1]
    assert len(services.requests) == 3


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        (ARXIV, Reply(406), "limiting requests"),
        (ARXIV, Reply(429), "limiting requests"),
        (ARXIV, Reply(200, "<html><body>Prove that you are human</body></html>"), "cannot be read"),
        (ARXIV, Reply(200, '<!DOCTYPE a [<!ENTITY b "0">]>' + feed([], "&b;").body), "cannot be read"),
        (ARXIV, feed([], 12), "empty page"),
        (OPENALEX, Reply(403), "OPENALEX_API_KEY would raise the limit"),
        (OPENALEX, Reply(200, '{"results": [7]}'), "cannot be read"),
        (OPENALEX, Reply(0), "could not be reached"),
        (SEMANTIC_SCHOLAR, Reply(429, '{"message": "Too Many Requests"}'), "HTTP 429: Too Many Requests"),
        (SEMANTIC_SCHOLAR, Reply(200, "{}"), "cannot be read"),
        (SEMANTIC_SCHOLAR, Reply(504, headers={"retry-after": "soon"}), "HTTP 504"),
    ],
)
def test_a_passing_fault_is_retried_and_then_reported(services, library, name, reply, cause):
    shared = library()
    services.queue(name, *[reply] * (ATTEMPTS - 1), None, *[reply] * ATTEMPTS)
    assert run(shared.search("gaps")).failed == {}
    found = run(shared.search("prime"))
    assert cause in found.failed[name]
    assert (len(found.records), len(found.searched), len(services.asked(name))) == (1, 2, 2 * ATTEMPTS)


def test_a_silent_service_times_out(services, library):
    services.queue(ARXIV, *[Reply(delay=600)] * ATTEMPTS)
    assert "did not answer in time" in run(library(timeout=0.1).search("prime")).failed[ARXIV]


def test_retry_after_is_obeyed(services, library):
    services.fail(ARXIV, 503, times=1, retry_after=formatdate(until := int(time.time()) + 2, usegmt=True))
    services.fail(OPENALEX, 429, times=1, retry_after=1)
    assert run(library().search("prime")).failed == {}
    assert time.time() >= until
    assert gaps(services.asked(OPENALEX))[0] >= 0.99


@pytest.mark.parametrize(
    ("name", "status", "retry_after", "requests", "cause"),
    [
        (ARXIV, 503, None, FAILURES_OF_AN_OUTAGE, "HTTP 503"),
        (ARXIV, 429, 900, 1, "another 15 min"),
        (OPENALEX, 429, None, 1, "daily budget is spent"),
        (SEMANTIC_SCHOLAR, 403, None, 1, "check SEMANTIC_SCHOLAR_API_KEY"),
    ],
)
def test_a_service_that_is_down_is_left_alone(services, library, name, status, retry_after, requests, cause):
    services.fail(name, status, retry_after=retry_after)
    results = run(many(library(), 20))
    assert all(list(found.failed) == [name] for found in results)
    assert cause in results[-1].failed[name]
    assert len(services.asked(name)) == requests


def test_after_its_rest_a_service_is_tried_once_and_can_recover(services, library, monkeypatch):
    monkeypatch.setattr(service, "REST", 0)
    shared = library()
    services.fail(ARXIV)
    assert all(ARXIV in run(shared.search("prime")).failed for _ in range(3))
    assert len(services.asked(ARXIV)) == FAILURES_OF_AN_OUTAGE + 1
    services.recover(ARXIV)
    assert run(shared.search("prime")).failed == {}


def test_a_wrong_setting_is_a_failure_and_not_an_empty_result(services, library, tmp_path):
    wrong = {"ARXIV_BASE_URL": "no address", "OPENALEX_BASE_URL": f"{services.url}/elsewhere"}
    failed = run(library(**wrong, SEMANTIC_SCHOLAR_API_KEY="“key”").search("prime")).failed
    assert "ARXIV_BASE_URL is not a web address" in failed[ARXIV]
    assert "HTTP 404" in failed[OPENALEX]
    assert "SEMANTIC_SCHOLAR_API_KEY holds characters" in failed[SEMANTIC_SCHOLAR]
    (tmp_path / "file").touch()
    assert "cannot be used" in run(Library(tmp_path / "file", services.variables.get).search("prime")).failed[ARXIV]


def test_redirects_are_paced_and_bounded_and_keep_the_key_at_home(services, library):
    with StandIn() as other:
        other.add("Moved", doi="10.1000/old")
        services.queue(OPENALEX, Reply(301, headers={"location": "/openalex/works/https://doi.org/10.1000%2Fgaps"}))
        moved = f"{other.url}/semantic_scholar/graph/v1/paper/DOI:10.1000/old"
        services.queue(SEMANTIC_SCHOLAR, Reply(302, headers={"location": moved}))
        found = run(library(OPENALEX_PACE="0.1", **KEYS).look_up("10.1000/old"))
    assert [record.title for record in found.records] == ["Prime gaps", "Moved"]
    assert [request.query["api_key"] for request in services.asked(OPENALEX)] == [KEY, KEY]
    assert gaps(services.asked(OPENALEX))[0] >= 0.099
    assert KEY not in repr(other.requests)
    services.queue(ARXIV, *[Reply(302, headers={"location": "again"})] * 6)
    assert "redirected more than 5 times" in run(library().search("prime")).failed[ARXIV]


def test_keys_are_sent_and_never_shown_or_kept(services, library, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    shared = library(**KEYS)
    assert run(shared.search("prime")).failed == {}
    assert services.asked(SEMANTIC_SCHOLAR)[0].headers["x-api-key"] == KEY
    for name in (OPENALEX, SEMANTIC_SCHOLAR):
        services.queue(name, Reply(401, f'{{"error": "{KEY} is wrong"}}'))
    found = run(shared.search("gaps"))
    assert "[OPENALEX_API_KEY] is wrong" in found.failed[OPENALEX]
    assert "api_key=[hidden]" in caplog.text
    kept = [f"{path} {path.read_text()}" for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY not in repr([found, kept, caplog.text, services.asked(ARXIV)])
