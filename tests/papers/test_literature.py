"""What the library finds, lists and fetches, from the stand-in and from replies that the real services gave."""

import gzip
import os
import time
from asyncio import run
from datetime import date, timedelta

import pytest

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR, SERVICES, Reply, StandIn, feed
from lakatos.errors import LakatosError
from lakatos.papers.literature import Library, Record, arxiv
from lakatos.papers.literature.disk_cache import SEARCH_LIFETIME
from lakatos.papers.literature.identifiers import arxiv_id_of, category_of
from lakatos.papers.literature.records import merged
from tests.support import ROOT

WIRE = ROOT.parent / "shared" / "data" / "wire"
recorded = pytest.mark.skipif(not WIRE.is_dir(), reason="the recorded replies in ../shared/data/wire are absent")
TITLE = "A constant lower bound for the union-closed sets conjecture"
DOI = "10.1016/s0012-365x(02)00001-1"
SOURCE, PDF = gzip.compress(b"\\documentclass{article}"), b"%PDF-1.5 a paper"
PAGE = Reply(200, "\n<!DOCTYPE html><html>Come back later.</html>")


@pytest.fixture
def services():
    with StandIn() as running:
        details = {"abstract": "We use entropy, and more entropy.", "year": 2022, "venue": "Discrete Mathematics"}
        running.add(TITLE, authors=["Péter Gilmer"], arxiv_id="2211.09055", doi=DOI, source=SOURCE, pdf=PDF, **details)
        yield running


@pytest.fixture
def library(services, tmp_path):
    return Library(tmp_path / "cache", services.variables.get)


def titles(found):
    return [record.title for record in found.records]


def test_arxiv_ids_and_categories():
    for text in ("2005.13727", " arXiv:2005.13727 [math.CO]", "arxiv.org/abs/2005.13727?context=cs#top"):
        assert arxiv_id_of(text) == "2005.13727"
    for kind in ("abs", "pdf", "src", "html", "e-print"):
        assert arxiv_id_of(f"https://www.arxiv.org/{kind}/0704.0001v12/") == "0704.0001v12"
    assert arxiv_id_of("https://doi.org/10.48550/arXiv.2005.13727") == "2005.13727"
    assert arxiv_id_of("http://export.arxiv.org/pdf/hep-th/9901001v2.pdf") == "hep-th/9901001v2"
    assert arxiv_id_of("ARXIV:math.GT/0309136") == "math/0309136"
    others = ("2005.13727.pdf", "2013.00001", "papers/0601001", "https://example.org/abs/2005.13727", "math.CO", "")
    assert not any(map(arxiv_id_of, others))
    assert all(map(category_of, ("math.CO", "cs.DS", "hep-th", "arxiv:math.nt", "arXiv:cond-mat.stat-mech")))
    assert not any(map(category_of, ("math.md", "math.tex", "math", "my-papers", "arxiv:2005.13727")))


def test_a_search_merges_what_the_services_know(services, library):
    services.add("Union-closed sets in print", doi="10.1000/X")
    services.add("Union-closed sets, a thesis", services=[OPENALEX])
    services.add("Prime gaps", arxiv_id="2001.00001")
    found = run(library.search("union-closed sets"))
    assert (found.searched, found.failed) == (list(SERVICES), {})
    assert [record.id for record in found.records] == ["arXiv:2211.09055", "doi:10.1000/x", "openalex:W3"]
    first = found.records[0]
    assert (first.title, first.authors, first.year, first.doi) == (TITLE, ["Péter Gilmer"], 2022, DOI)
    assert (first.service, first.venue, first.url) == (
        ARXIV,
        "Discrete Mathematics",
        "https://arxiv.org/abs/2211.09055",
    )


def test_records_merge_only_if_they_are_one_work():
    def ids(*details):
        records = [Record(service="s", id=str(n), **{"title": f"Title {n}"} | own) for n, own in enumerate(details)]
        return "".join(record.id for record in merged([records]))

    assert ids({"arxiv_id": "a"}, {"doi": "d"}, {}, {"arxiv_id": "a", "doi": "d"}) == "02"
    assert (
        ids({"title": r"On Erd\H{o}s sets", "authors": ["A. Bo"]}, {"title": "On Erdős Sets.", "authors": ["Bo, Al"]})
        == "0"
    )
    assert (
        ids({"title": "Open problems", "authors": ["A. Bo"]}, {"title": "Open problems", "authors": ["C. Do"]}) == "01"
    )
    assert ids({"title": "Open problems", "arxiv_id": "a"}, {"title": "Open problems", "arxiv_id": "b"}) == "01"


def test_a_query_reaches_each_service_as_plain_words(services, library):
    assert titles(run(library.search(r'Is the "union-closed (sets) AND NOT $\mathbb{N}$ | conjecture*?'))) == [TITLE]
    assert services.asked(ARXIV)[0].query["search_query"] == "all:union AND all:closed AND all:sets AND all:conjecture"
    assert services.asked(OPENALEX)[0].query["search"] == "union closed sets conjecture"
    assert services.asked(SEMANTIC_SCHOLAR)[0].query["query"] == "union closed sets conjecture"


def test_arxiv_is_asked_loosely_when_a_long_query_finds_nothing(library):
    assert [record.service for record in run(library.search("union closed resolved counterexample")).records] == [ARXIV]


def test_nothing_to_ask_is_not_nothing_found(services, library):
    for found in (run(library.search(r"$\alpha$ of the ?")), run(library.look_up("[12]"))):
        assert (found.searched, list(found.failed), services.requests) == ([], list(SERVICES), [])


def test_long_searches_are_paged(services, library):
    for number in range(130):
        services.add(f"Prime gaps {number}", arxiv_id=f"2001.{number:05}")
    services.largest_page = 100
    assert len(run(library.search("prime gaps", 120)).records) == 120
    assert [len(services.asked(service)) for service in SERVICES] == [2, 2, 2]


def test_searches_are_kept_for_a_week_and_failures_not_at_all(services, library, tmp_path):
    services.fail(OPENALEX, 400, times=1)
    assert list(run(library.search("entropy")).failed) == [OPENALEX]
    again = run(Library(tmp_path / "cache", services.variables.get).search("Entropy?"))
    assert (titles(again), again.failed, len(services.requests)) == ([TITLE], {}, 4)
    old, damaged, _ = tmp_path.glob("cache/*/searches/*.json")
    os.utime(old, (0, time.time() - SEARCH_LIFETIME - 1))
    damaged.write_text("[{")
    assert (run(library.search("Entropy?")), len(services.requests)) == (again, 6)


@pytest.mark.parametrize(
    "citation",
    [
        "Gilmer, arXiv preprint arXiv:2211.09055v2 (2022).",
        r"see \url{https://arxiv.org/pdf/2211.09055.pdf}",
        f"Gilmer (https://doi.org/{DOI.upper()}).",
        f"[3] P. Gilmer, {TITLE}, Discrete Math. 12 (2022), no. 3, 1211.1234.",
        f"Gilmer, P. (2022). {TITLE}. Journal of Combinatorial Theory, Series A, 12(3), 1-9.",
        f"Gilmer, P., van der Berg, J.: {TITLE.title()}. In: Proceedings of the Symposium on Computing",
        f"Gilmer P. {TITLE}. Combinatorica. 2022",
        f"Peter Gilmer and Ann B. Other and Irwin John Good and Li Wu. {TITLE}, Theorem 1.",
        rf"\bibitem{{g}} P.~Gilmer, \emph{{{TITLE}}}, Ann. of Math.",
        f"P. Gilmer et al., “{TITLE},” in Proc. FOCS",
        f"@article{{g, author = {{Gilmer, P.}}, title = {{{TITLE}}}, year = 2022}}",
        TITLE.title(),
    ],
)
def test_a_citation_finds_its_work_and_no_neighbour(services, library, citation):
    services.add("The union-closed sets conjecture", authors=["Bo Bruhn"])
    services.add(f"Improving {TITLE} by coupling of random variables", authors=["Will Sawin"], arxiv_id="2211.11504")
    found = run(library.look_up(citation))
    assert (titles(found), found.failed) == ([TITLE], {})


def test_a_short_title_needs_its_author(services, library):
    services.add("Graph Theory", authors=["Frank Harary"])
    services.add("Graph Theory", authors=["Reinhard Diestel"])
    found = run(library.look_up("R. Diestel, Graph Theory, Springer, 2017."))
    assert [record.authors for record in found.records] == [["Reinhard Diestel"]]


def test_an_invented_work_is_not_found(library):
    for citation in ("A. Body, An upper bound for union-closed sets, 2020", "doi:10.1000/none", "see math/0601001."):
        found = run(library.look_up(citation))
        assert (found.records, found.failed, OPENALEX in found.searched) == ([], {}, True)


@pytest.fixture
def week(services):
    services.largest_page = 2
    services.add("Elsewhere", arxiv_id="2403.99999", category="math.NT", date=date(2024, 3, 5))
    return [services.add(f"Day {n}", arxiv_id=f"2403.0000{n}", date=date(2024, 3, n)) for n in range(7, 0, -1)]


def test_a_listing_survives_empty_and_shifted_pages(services, library, week):
    services.queue(ARXIV, None, feed([], 5), feed([], 0), feed(week[1:3], 6), feed(week[3:5], 6))
    assert [r.title for r in run(library.listing("arxiv:math.co", date(2024, 3, 3)))] == [w.title for w in week[:5]]
    assert [r.title for r in run(library.listing("math.CO", date(2024, 3, 1), 3))] == ["Day 7", "Day 6", "Day 5"]
    assert run(library.listing("hep-th", date(2024, 3, 1))) == []


def test_a_listing_is_whole_or_refused(services, library, week):
    services.queue(ARXIV, None, *[feed([], 7)] * 4, feed(week[:2], 10_001))
    with pytest.raises(LakatosError, match=r"math\.CO could not be completed.*empty page at result 3"):
        run(library.listing("math.CO", date(2024, 3, 1)))
    with pytest.raises(LakatosError, match="at most 10,000"):
        run(library.listing("math.CO", date(2024, 3, 1)))
    with pytest.raises(LakatosError, match="not an arXiv category"):
        run(library.listing("math.CO OR all:x", date(2024, 3, 1)))
    with pytest.raises(LakatosError, match="in the future"):
        run(library.listing("math.CO", date.today() + timedelta(days=9)))


def test_a_download_prefers_the_source_and_is_kept(services, library):
    services.queue(ARXIV, Reply(200, SOURCE[:9], {"content-length": str(len(SOURCE))}))
    path = run(library.download("https://arxiv.org/abs/2211.09055"))
    assert (path.name, path.read_bytes()) == ("2211.09055.gz", SOURCE)
    assert (run(library.download("2211.09055")), len(services.requests)) == (path, 2)


@pytest.mark.parametrize("no_source", [None, Reply(403), PAGE])
def test_a_download_falls_back_on_the_pdf(services, library, no_source):
    services.add("Old", arxiv_id="math/0601001", pdf=PDF)
    services.queue(ARXIV, no_source)
    path = run(library.download("math/0601001v2"))
    assert (path.name, path.read_bytes()) == ("math_0601001v2.pdf", PDF)


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([PAGE] * 5, "a web page"),
        ([Reply(404)] * 2, "neither a source nor a PDF"),
        ([Reply(500)] * 4, "HTTP 500"),
        ([Reply(200, gzip.compress(b"x" * 1_000_001), {"content-encoding": "gzip"})], "limit of 1 MB"),
    ],
)
def test_a_failed_download_keeps_nothing_and_stops_no_other(services, library, tmp_path, monkeypatch, replies, cause):
    monkeypatch.setattr(arxiv, "PAPER_LIMIT", 1_000_000)
    services.queue(ARXIV, *replies)
    with pytest.raises(LakatosError, match=rf"2211\.09055 could not be downloaded.*{cause}"):
        run(library.download("2211.09055"))
    assert list(tmp_path.glob("cache/*/papers/*")) == []
    assert run(library.download("2211.09055")).read_bytes() == SOURCE


@recorded
@pytest.mark.parametrize(
    ("recording", "citation", "id_", "year", "author"),
    [
        ("arxiv/one_entry", "1605.08386", "arXiv:1605.08386", 2016, "Caprice Stanley"),
        ("arxiv/old_style_id", "astro-ph/0601001", "arXiv:astro-ph/0601001", 2006, "Gould"),
        ("arxiv/one_of_two_ids", "1707.08567", "arXiv:1707.08567", 2017, "Immink"),
        ("openalex/work_by_doi", "10.1016/j.xgen.2025.100814", "doi:10.1016/j.xgen.2025.100814", 2025, "Herger"),
        (
            "openalex/title_search",
            "Effect of native oxide layers on copper thin-film tensile properties: A reactive molecular dynamics study",
            "doi:10.1063/1.4938384",
            2015,
            "Skarlinski",
        ),
        (
            "openalex/title_search_2",
            "PaperQA: Retrieval-Augmented Generative Agent for Scientific Research",
            "arXiv:2312.07559",
            2023,
            "Jakub",
        ),
        (
            "semantic-scholar/title_match",
            "R. Agrawal, Mining association rules between sets of items in large databases",
            "s2:6fe8c5bf8dddaadf10c765133d38dfef5714347f",
            None,
            "",
        ),
    ],
)
def test_recorded_works(services, library, recording, citation, id_, year, author):
    service = {"a": ARXIV, "o": OPENALEX, "s": SEMANTIC_SCHOLAR}[recording[0]]
    services.replay(service, WIRE / f"{recording}.json")
    [record] = run(library.look_up(citation)).records
    assert (record.service, record.id, record.year) == (service, id_, year)
    assert author in " ".join(record.authors)


@recorded
def test_recorded_searches(services, library):
    services.replay(ARXIV, WIRE / "arxiv/search_page1.json")
    services.replay(ARXIV, WIRE / "arxiv/search_page2.json")
    services.replay(SEMANTIC_SCHOLAR, WIRE / "semantic-scholar/search.json")
    services.replay(OPENALEX, WIRE / "openalex/title_search_2.json")
    found = run(library.search("testing", 20))
    by_service = {service: [r for r in found.records if r.service == service] for service in SERVICES}
    assert [len(records) for records in by_service.values()] == [20, 1, 20]
    assert by_service[ARXIV][10].title == "The Sample Complexity of Simple Binary Hypothesis Testing"
    assert by_service[OPENALEX][0].abstract.startswith("Large Language Models (LLMs) generalize well across")
    assert [request.query["start"] for request in services.asked(ARXIV)] == ["0", "10"]


@recorded
def test_recorded_absences_and_errors(services, library):
    services.replay(ARXIV, WIRE / "arxiv/empty.json")
    services.replay(SEMANTIC_SCHOLAR, WIRE / "semantic-scholar/empty.json")
    found = run(library.search("entropy"))
    assert ([record.service for record in found.records], found.failed) == ([OPENALEX], {})
    services.replay(SEMANTIC_SCHOLAR, WIRE / "semantic-scholar/not_found.json")
    for citation in (DOI, "10.1000/second"):
        services.replay(OPENALEX, WIRE / "openalex/not_found.json")
        found = run(library.look_up(citation))
        assert (found.records, found.searched) == ([], [OPENALEX, SEMANTIC_SCHOLAR])
    services.replay(ARXIV, WIRE / "arxiv/error_400.json")
    services.replay(SEMANTIC_SCHOLAR, WIRE / "semantic-scholar/error_400.json")
    failed = run(library.look_up("2211.09055")).failed
    assert "incorrect id format for abc" in failed[ARXIV]
    assert "unsupported fields" in failed[SEMANTIC_SCHOLAR]
