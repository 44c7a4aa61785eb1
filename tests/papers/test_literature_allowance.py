"""Without keys, each service is asked no more than it allows, and the others go on."""

import datetime
import subprocess
import sys
import time
from asyncio import run

import pytest

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR, Reply, Work, feed
from lakatos.errors import LakatosError
from lakatos.papers.literature import Library

ANOTHER_PROCESS = """
import asyncio, os, pathlib, sys
from lakatos.papers.literature import Library
library = Library(pathlib.Path("cache"), os.environ.get)
for number in range(int(sys.argv[1])):
    asyncio.run(library.search(f"process{number}"))
"""


@pytest.fixture
def library(services, tmp_path):
    services.add("Prime gaps", arxiv_id="2001.00001", doi="10.1000/gaps")
    return lambda **variables: Library(tmp_path / "cache", (services.variables | variables).get)


def search_in_another_process(times):
    subprocess.run([sys.executable, "-c", ANOTHER_PROCESS, str(times)], check=True)


def test_openalex_gets_a_hundred_searches_a_day_from_all_processes(services, library, monkeypatch):
    search_in_another_process(99)
    assert run(library().search("gaps")).failed == {}
    found = run(library().search("prime"))

    assert (len(services.asked(OPENALEX)), found.searched, len(found.records)) == (100, [ARXIV, SEMANTIC_SCHOLAR], 1)
    assert "OPENALEX_API_KEY would raise the limit" in found.failed[OPENALEX]
    assert run(library().look_up("10.1000/gaps")).failed == {}  # which is no search
    assert run(library(OPENALEX_API_KEY="a-key").search("prime gaps")).failed == {}
    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert run(library().search("prime")).failed == {}


def test_openalexs_own_count_goes_before_ours(services, library):
    counts = {"x-ratelimit-remaining": "9", "x-ratelimit-reset": "7200"}
    services.queue(OPENALEX, Reply(200, '{"results": []}', counts))
    search_in_another_process(3)

    assert "another 120 min" in run(library().search("prime")).failed[OPENALEX]
    assert len(services.asked(OPENALEX)) == 1


@pytest.mark.parametrize(("name", "retry_after"), [(OPENALEX, None), (SEMANTIC_SCHOLAR, None), (ARXIV, 900)])
def test_a_service_that_said_enough_is_left_alone_by_the_next_process(services, library, name, retry_after):
    services.fail(name, 429, retry_after=retry_after)
    search_in_another_process(2)
    asked = len(services.asked(name))
    found = run(library().search("prime"))

    assert (list(found.failed), len(found.records), len(services.asked(name))) == ([name], 1, asked)


def test_a_listing_beyond_arxivs_ten_thousand_is_refused_at_once(services, library):
    services.queue(ARXIV, feed([Work("One of many", arxiv_id="2001.00002")], 10_001))
    with pytest.raises(LakatosError, match="lists at most 10,000"):
        run(library().listing("math.CO", datetime.date(2020, 1, 1)))
    assert len(services.requests) == 1
