"""arXiv's ids and categories, and DOIs."""

import re
from urllib.parse import unquote

_SUBJECTS = {
    "math": "AC AG AP AT CA CO CT CV DG DS FA GM GN GR GT HO IT KT LO MG MP NA NT OA OC PR QA RA RT SG SP ST",
    "cs": "AI AR CC CE CG CL CR CV CY DB DC DL DM DS ET FL GL GR GT HC IR IT LG LO MA MM MS NA NE NI OH OS PF PL RO "
    "SC SD SE SI SY",
    "stat": "AP CO ME ML OT TH",
    "econ": "EM GN TH",
    "eess": "AS IV SP SY",
    "nlin": "AO CD CG PS SI",
    "q-bio": "BM CB GN MN NC OT PE QM SC TO",
    "q-fin": "CP EC GN MF PM PR RM ST TR",
    "astro-ph": "CO EP GA HE IM SR",
    "cond-mat": "dis-nn mes-hall mtrl-sci other quant-gas soft stat-mech str-el supr-con",
    "physics": "acc-ph ao-ph app-ph atm-clus atom-ph bio-ph chem-ph class-ph comp-ph data-an ed-ph flu-dyn gen-ph "
    "geo-ph hist-ph ins-det med-ph optics plasm-ph pop-ph soc-ph space-ph",
}
_UNDIVIDED = ("gr-qc", "hep-ex", "hep-lat", "hep-ph", "hep-th", "math-ph", "nucl-ex", "nucl-th", "quant-ph")
_RETIRED = (
    "acc-phys adap-org alg-geom ao-sci atom-ph bayes-an chao-dyn chem-ph cmp-lg comp-gas dg-ga funct-an mtrl-th "
    "patt-sol plasm-ph q-alg solv-int supr-con"
)
_CATEGORIES = {name: name for name in _UNDIVIDED} | {
    f"{archive}.{subject}".lower(): f"{archive}.{subject}"
    for archive, subjects in _SUBJECTS.items()
    for subject in subjects.split()
}

_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
_ARCHIVE = "|".join([*_SUBJECTS, *_UNDIVIDED, *_RETIRED.split()])
_ID = (
    rf"(?:(?P<new>{_MONTH}\.\d{{4,5}})|(?P<archive>{_ARCHIVE})(?:\.[a-z-]+)?/(?P<old>{_MONTH}\d{{3}}))"
    r"(?P<version>v[1-9]\d*)?"
)
_SITE = r"(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|src|html|e-print|format|ps)/"
_ARXIV_DOI = r"(?:doi: ?|https?://(?:dx\.)?doi\.org/)?10\.48550/arxiv\."
_ALONE = re.compile(
    rf"(?:(?P<site>{_SITE})|{_ARXIV_DOI}|arxiv[: ] *)?{_ID}(?(site)(?:\.pdf)?/?(?:[?#]\S*)?|(?: *\[[\w.-]+\])?)", re.I
)
# In running text, a new id needs a word before it, or page numbers and the tails of DOIs would pass for one.
_CITED = re.compile(rf"(?:(?:arxiv(?:\.org/[a-z-]+)?|\babs|e-?print)\W{{0,5}}|(?<![\w./-])(?=[a-z])){_ID}(?!\d)", re.I)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"{}]+")


def _canonical(found: re.Match[str] | None) -> str | None:
    if found is None:
        return None
    return ((found["new"] or f"{found['archive']}/{found['old']}") + (found["version"] or "")).lower()


def arxiv_id_of(text: str) -> str | None:
    """The id, with its version if it has one, where the whole text is an arXiv id or address."""
    return _canonical(_ALONE.fullmatch(unquote(text.strip())))


def arxiv_id_in(citation: str) -> str | None:
    return arxiv_id_of(citation) or _canonical(_CITED.search(citation))


def without_version(arxiv_id: str) -> str:
    return re.sub(r"v\d+$", "", arxiv_id)


def doi_in(citation: str) -> str | None:
    if not (found := _DOI.search(unquote(citation.replace("\\_", "_")))):
        return None
    doi = found[0].partition("](")[0].rstrip(".,;:'")
    # Brackets belong to many a DOI, but only in pairs.
    while (opener := {")": "(", "]": "[", ">": "<"}.get(doi[-1])) and doi.count(opener) < doi.count(doi[-1]):
        doi = doi[:-1].rstrip(".,;:'")
    return doi.lower()


def without_ids(citation: str) -> str:
    """What else a citation with an arXiv id or a DOI says."""
    if not (arxiv_id_in(citation) or doi_in(citation)):
        return citation
    rest = re.sub(r"(?i)(?:https?://|(?:www\.)?arxiv\.org/)\S+", " ", citation)
    rest = re.sub(rf"(?i){_ID}(?: *\[[\w.-]+\])?", " ", _DOI.sub(" ", rest))
    return re.sub(r"(?i)\b(?:arxiv|doi|e-?print|preprint|abs)\b[:/]?", " ", rest)


def is_like_a_category(text: str) -> bool:
    archive, _, subject = text.strip().lower().removeprefix("arxiv:").partition(".")
    return archive in _SUBJECTS and subject not in ("md", "tex", "pdf", "txt", "zip", "gz", "tar", "tgz", "tar.gz")


def category_of(text: str) -> str | None:
    """As arXiv spells it. Only real ones count, so that a file named math.md is not taken for one."""
    return _CATEGORIES.get(text.strip().lower().removeprefix("arxiv:").strip())
