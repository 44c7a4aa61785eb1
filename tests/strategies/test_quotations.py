"""A quoted theorem is held against its source, and that decides the outcome."""

import json
import re
from pathlib import Path

import pytest

from bench.literature import ARXIV, OPENALEX, SEMANTIC_SCHOLAR, Reply
from bench.provider import Act
from bench.provider.replies import audit, block, claim, collation, judgement, review, ruling
from lakatos import LakatosError
from lakatos.papers.literature import Record, citations
from lakatos.papers.literature.identifiers import without_ids
from tests.notes import in_order
from tests.quotations import CITED, PROOF, RESULT, THEOREM, TITLE, paper, publish, quotes
from tests.support import FAULTS, MODEL, PROBLEM, in_turn

WEAKER = "Every finite binary tree with n vertices has exactly n - 1 edges, as one sees by induction."


@pytest.fixture
def quote(check, simulator):
    def run(theorem=THEOREM, cited=CITED, proof=PROOF, options=None, **replies):
        simulator.script = quotes(theorem, cited, then=in_turn(**replies))
        return check(proof, **options or {})

    return run


def test_by_default_it_is_conditional_without_the_paper_and_proved_with_it(check, request, workspace, simulator, cli):
    report = check(PROOF)  # the simulator's splitter lists no quotation
    assert (report.outcome, report.label) == ("conditional", "promoted")
    assert [TITLE in each.source for each in report.conditions] == [True]

    publish(request.getfixturevalue("services"))
    bought, report = len(simulator.calls), workspace.resume(report.run)
    assert (report.outcome, report.conditions) == ("proved", [])
    assert [call.role for call in simulator.calls[bought:]] == ["collator"]
    assert "source-checked by the model" in cli("show", report.run).out


def test_an_invented_reference_is_conditional(services, simulator, cli):
    files = (FAULTS / f"invented-reference.{part}.md" for part in ("problem", "proof"))
    said = cli("check", *files, "--model", MODEL, "--json").json
    assert (said["outcome"], simulator.of_role("collator")) == ("conditional", [])
    [condition] = said["conditions"]
    assert ("Hartwell and Okonkwo" in condition["source"], condition["lookup"]["status"]) == (True, "not found")


@pytest.mark.parametrize(
    "said",
    [
        collation("same", THEOREM.replace("- 1", "+ 1")),
        collation("same"),
        collation("other"),
        collation("same", THEOREM) + "On second thoughts, that is wrong.",
        Act(text=collation("same", THEOREM), served_by="gpt-4o-mini"),
    ],
    ids=["misquotes the source", "quotes nothing", "another work", "withdrawn", "a substitute"],
)
def test_only_a_capable_collator_with_the_sources_own_words_confirms(quote, services, said):
    publish(services)
    assert quote(collator=[said] * 9).outcome == "conditional"


def test_a_result_that_the_source_lacks_is_a_finding_with_both_statements(quote, services, simulator, cli):
    publish(services, WEAKER)
    report = quote(collator=[collation("absent", WEAKER, "It treats only binary trees.")])
    assert (report.outcome, report.held_back, simulator.of_role("reconstructor")) == ("flawed", "failed", [])
    assert len(simulator.of_role("auditor")) == 1  # so that the author hears of every fault at once
    in_order(report.findings[0].text, THEOREM, WEAKER, "only binary trees")
    in_order(" ".join(cli("show", report.run).out.split()), "Not solved", "NOT IN ITS SOURCE", THEOREM, WEAKER)


def test_that_finding_goes_back_to_the_search(solve, services, simulator):
    publish(services, WEAKER)
    verifier = [review(edits=(("proofs.md", "replace", text),)) for text in (PROOF, "Take a longest path.")]
    mended = claim("Main result", RESULT + " Always.", lines="1")
    script = in_turn(verifier=verifier, splitter=[None, mended], collator=[collation("absent", WEAKER)])
    simulator.script = quotes(then=script)
    report = solve(rounds=2, verify=True)
    assert [WEAKER in call.prompt for call in simulator.of_role("prover")] == [False, True]
    assert (report.outcome, report.quotations) == ("proved", [])


@pytest.mark.parametrize(
    ("audited", "outcome"),
    [(audit(), "proved"), (audit(("the degrees sum", "The tree need not be binary.")), "flawed")],
)
def test_where_the_source_says_less_the_proof_is_audited_with_its_statement(
    quote, services, simulator, audited, outcome
):
    publish(services, WEAKER)
    report = quote(collator=[collation("differs", WEAKER, "It assumes a binary tree.")], auditor=[audited])
    [auditor] = simulator.of_role("auditor")
    assert (report.outcome, WEAKER in auditor.prompt, "assumes a binary" in auditor.prompt) == (outcome, True, True)
    assert report.quotations[0].source_says == WEAKER


def test_a_pass_from_before_the_source_was_seen_does_not_cover_the_difference(quote, services, workspace, simulator):
    report = quote()
    publish(services, WEAKER)
    simulator.script = in_turn(collator=[collation("differs", WEAKER)], auditor=[ruling("inconclusive")] * 9)
    assert workspace.resume(report.run).outcome == "conditional"
    assert WEAKER in simulator.of_role("auditor")[1].prompt


def test_a_named_theorem_is_confirmed_by_a_model_that_is_given_only_the_name(quote, services, simulator):
    recalled = ruling("known", "statement", THEOREM)
    report = quote("Trees have n - 1 edges.", "Euler's formula", "By Euler's formula it holds.", recaller=[recalled])
    [recaller] = simulator.of_role("recaller")
    assert (report.outcome, services.requests) == ("proved", [])
    assert [each in recaller.prompt for each in ("Euler's formula", "edges", "leaves")] == [True, False, False]
    assert "confirmed from memory" in report.quotations[0].standing


@pytest.mark.parametrize(
    "replies",
    [
        {"recaller": [ruling("unknown", "statement", "")]},
        {"recaller": [ruling("known", "statement", WEAKER)], "collator": [collation("differs", WEAKER)]},
        {"recaller": [ruling("known", "statement", WEAKER)], "collator": [collation("absent")]},
    ],
)
def test_a_memory_that_falls_short_leaves_it_conditional_and_is_no_finding(quote, replies):
    report = quote(cited="Euler's formula", proof="By Euler's formula it holds.", **replies)
    assert (report.outcome, report.findings) == ("conditional", [])


@pytest.mark.parametrize("cited", [CITED, "Cayley's Theorem 4", "Cayley (2020)", "Hartshorne, Theorem III.5.1"])
def test_a_citation_is_never_confirmed_from_memory(quote, simulator, cited):
    assert (quote(cited=cited, proof="It is well known.").outcome, simulator.of_role("recaller")) == ("conditional", [])


def granting(words, then=lambda call: None):
    def judge(call):
        names = re.findall(r"(?m)^E-\w+", call.prompt)
        said = judgement() + block("granted", words, theorem="".join(names))
        return Act(text=said) if call.role == "judge" else then(call)

    return judge


@pytest.mark.parametrize(
    ("words", "outcome"),
    [("You may use Theorem 4", "proved"), ("This theorem is granted", "conditional"), ("tree", "conditional")],
)
def test_what_the_problem_grants_in_its_own_words_is_a_hypothesis(check, problem, simulator, words, outcome):
    problem.write_text(f"{PROBLEM}You may use Theorem 4 of Cayley's paper.")
    simulator.script = quotes(then=granting(words))
    assert check(PROOF).outcome == outcome
    simulator.script = quotes("A tree has one edge fewer than vertices.", then=granting(words))
    assert check("Another proof has it in other words.").outcome == outcome


def test_it_is_no_fault_of_a_proof_if_the_source_lacks_what_the_problem_grants(check, problem, simulator, services):
    publish(services, WEAKER)
    problem.write_text(f"{PROBLEM}You may use Theorem 4 of Cayley's paper.")
    simulator.script = quotes(then=granting("You may use Theorem 4", in_turn(collator=[collation("absent", WEAKER)])))
    report = check(PROOF)
    assert (report.outcome, report.quotations[0].standing) == (
        "proved",
        "granted by the problem, though its source lacks it",
    )


def test_only_the_citation_is_sent(quote, services):
    publish(services)
    assert quote(cited=f"{CITED}, for $\\deg_{{secret}}$").outcome == "proved"
    sent = json.dumps([[each.path, each.query] for each in services.requests]).lower()
    assert [word in sent for word in ("edges", "leaves", "induction", "secret")] == [True, False, False, False]


def test_a_citation_that_is_really_the_problem_is_not_sent(quote, services):
    report = quote(cited="Anon, Every finite tree with an edge has two leaves, 2020, Theorem 1", proof="It is known.")
    assert (report.outcome, services.requests) == ("conditional", [])


def test_a_source_is_fetched_and_compared_once_for_the_workspace(either_database, quote, services, problem, simulator):
    publish(services)
    first, asked = quote(), len(services.requests)
    problem.write_text("Show that a forest of k trees on n vertices has n - k edges.")
    second = quote(proof="Apply the quoted theorem to each component in turn, and add up.")
    assert (first.outcome, second.outcome, len(simulator.of_role("collator"))) == ("proved", "proved", 1)
    assert len(services.requests) == asked

    problem.write_text("Show that a path has one edge fewer than it has vertices.")
    assert quote("A path is a tree.", proof="A path is connected and has no cycle.").outcome == "proved"
    assert sum("/src/" in each.path for each in services.requests) == 1


def test_resume_tries_again_after_an_outage_or_a_failed_download(quote, services, workspace, monkeypatch):
    publish(services)
    for service in (ARXIV, OPENALEX, SEMANTIC_SCHOLAR):
        services.fail(service, 503)
    report = quote()
    assert (report.outcome, report.conditions[0].lookup.status) == ("conditional", "not checked")
    for service in (ARXIV, OPENALEX, SEMANTIC_SCHOLAR):
        services.recover(service)
    answer = services.answer
    monkeypatch.setattr(services, "answer", lambda asked: Reply(503, "") if "/src/" in asked.path else answer(asked))
    again = workspace.resume(report.run)
    assert (again.outcome, "could not be downloaded" in again.in_words) == ("conditional", True)
    assert again.calls == report.calls
    monkeypatch.setattr(services, "answer", answer)
    assert workspace.resume(report.run).outcome == "proved"


def test_the_cited_version_is_the_one_that_is_read(quote, services):
    publish(services)
    assert "arXiv:2001.00001v1" in quote(cited=f"{CITED}, arXiv:2001.00001v1").quotations[0].standing
    assert [each.path.rpartition("/")[2] for each in services.requests if "/src/" in each.path] == ["2001.00001v1"]


def test_a_wrong_id_does_not_make_another_work_the_source(quote, services):
    services.add("Cooking with forests", authors=["Z. Other"], arxiv_id="2001.00001", source=paper().encode())
    report = quote(cited=f"{CITED}, arXiv:2001.00001")
    assert (report.outcome, "id is that of another work" in report.in_words) == ("conditional", True)


def test_a_sequel_is_not_read_in_place_of_the_cited_work(quote, services):
    services.add(f"{TITLE} II", authors=["A. Cayley"], arxiv_id="2101.00002", source=paper(WEAKER).encode())
    publish(services)
    assert "arXiv:2001.00001" in quote().quotations[0].standing


def test_an_abstract_confirms_nothing(quote, services, simulator):
    services.add(TITLE, authors=["A. Cayley"], abstract=THEOREM, services=[OPENALEX])
    assert (quote().outcome, simulator.of_role("collator")) == ("conditional", [])


@pytest.mark.parametrize(
    ("citation", "fits"),
    [
        ("arXiv:2001.00001v2 [math.CO]", True),
        ("Theorem 2.1, https://arxiv.org/abs/2001.00001", True),
        ("Cayley et al. (2020), Lemma 3, arXiv:2001.00001", True),
        (f"A. Cayley, {TITLE}, 2020, doi:10.1000/xyz", True),
        (f"Z. Other, {TITLE}, arXiv:2001.00001", False),
        ("A. Cayley, Cooking with forests, arXiv:2001.00001", False),
        ("Other, arXiv:2001.00001", False),
    ],
)
def test_a_citation_is_compared_as_far_as_it_goes(citation, fits):
    record = Record(service="", id="", title=TITLE, authors=["Arthur Cayley"])
    assert citations.fits(without_ids(citation), record) == fits


BIB = f"@article{{cay, author = {{Cayley, A.}}, title = {{{TITLE}}}, year = 2020}}"
ITEM = rf"\begin{{thebibliography}}{{9}}\bibitem{{cay}} A. Cayley, \emph{{{TITLE}}}, 2020.\end{{thebibliography}}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("proof.tex", f"By \\cite[Theorem 4]{{cay}} it holds.\n{ITEM}"),
        ("proof.tex", "By Theorem~4 of \\cite{cay} it holds.\n\\bibliography{works}"),
        ("proof.md", f"By [1, Theorem 4] it holds.\n\n## References\n\n[1] A. Cayley, {TITLE}, 2020."),
    ],
)
def test_the_proofs_bibliography_names_the_work(workspace, problem, simulator, services, name, text):
    publish(services)
    Path("works.bib").write_text(BIB)
    Path(name).write_text(text)
    report = workspace.check(problem, name, model=MODEL)
    assert (report.outcome, [TITLE in each.source for each in report.quotations]) == ("proved", [True])


def test_a_folder_of_sources_gives_the_cited_work_and_no_other(quote, services, simulator, cli, workspace):
    report = quote()
    Path("shelf").mkdir()
    Path("shelf/scan1.tex").write_text(paper("Forests are tasty.", "Cooking with forests"))
    Path("shelf/scan2.tex").write_text(paper())
    asked = len(services.requests)
    said = cli("-w", workspace.path, "resume", report.run, "--source", "shelf", "--json").json
    assert (said["outcome"], "scan2.tex" in said["quotations"][0]["standing"]) == ("proved", True)
    assert (len(simulator.of_role("collator")), len(services.requests)) == (1, asked)


@pytest.mark.parametrize(("name", "outcome"), [("cayley-2020.txt", "proved"), ("scan.txt", "conditional")])
def test_a_page_with_no_title_is_known_by_its_files_name(quote, services, name, outcome):
    Path(name).write_text(f"Theorem 4. {THEOREM}")
    report = quote(options={"source": name})
    assert (report.outcome, "No supplied file is known" in report.in_words) == (outcome, outcome != "proved")


def test_a_missing_source_is_refused_before_anything_is_bought(quote, simulator):
    with pytest.raises(LakatosError, match=r"nowhere\.pdf"):
        quote(options={"source": "nowhere.pdf"})
    assert simulator.calls == []


def test_a_proof_is_not_its_own_source(quote, simulator):
    Path("mine.tex").write_text(paper(before=PROOF))
    assert (quote(options={"source": "mine.tex"}).outcome, simulator.of_role("collator")) == ("conditional", [])


@pytest.mark.parametrize(
    ("said", "outcome"), [(collation("same", THEOREM), "proved"), (collation("absent"), "conditional")]
)
def test_a_long_book_is_searched_for_the_place_and_never_said_to_lack_it(quote, simulator, said, outcome):
    pages = "\n\n".join(f"Remark {n}. Knots and links of kind {n} are many, and so are braids." for n in range(9000))
    Path("book.tex").write_text(paper(f"{THEOREM}\n\n{pages}", before=pages))
    assert quote(options={"source": "book.tex"}, collator=[said]).outcome == outcome
    [collator] = simulator.of_role("collator")
    assert (f"Theorem 4. {THEOREM}" in collator.prompt, len(collator.prompt) < len(pages) / 4) == (True, True)


def test_a_person_confirms_a_quotation_or_objects_to_it(quote, services, workspace, cli):
    report = quote()
    name = report.conditions[0].id

    def after(*command):
        assert cli("-w", workspace.path, *command).code == 0
        return workspace.report(report.run)

    assert after("endorse", report.run, name, "--by", "Ada").outcome == "proved"
    disputed = after("object", report.run, name, "It is only for binary trees.", "--by", "Bea")
    assert (disputed.outcome, disputed.findings[0].text) == ("claimed_proof", "It is only for binary trees.")
    publish(services)
    assert workspace.resume(report.run).outcome == "claimed_proof"
    assert after("object", report.run, name, "--withdraw", "--by", "Bea").outcome == "proved"


def test_a_person_overrules_the_collator_only_in_so_many_words(quote, services, workspace):
    publish(services, WEAKER)
    report = quote(collator=[collation("absent", WEAKER)])
    name = report.quotations[0].id
    with pytest.raises(LakatosError, match="overrule"):
        workspace.endorse(report.run, name, "Ada")
    workspace.endorse(report.run, name, "Ada", note="The journal's version has it.", overrule=True)
    assert workspace.resume(report.run).outcome == "proved"
