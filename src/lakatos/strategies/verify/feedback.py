"""What the ladder has found, for the search: whether to go on, and what to show the next provers."""

from pydantic import BaseModel

from lakatos.flow import Context, quick
from lakatos.store import claim_records
from lakatos.store.claim_records import Case
from lakatos.strategies.common import last_verdict
from lakatos.strategies.verify import briefs
from lakatos.strategies.verify.briefs import ClaimBrief


class Feedback(BaseModel):
    established: list[ClaimBrief] = []
    not_established: list[ClaimBrief] = []
    shortfall: str = ""  # how the final claim falls short of the problem
    unsplit: str = ""  # why the last text could not be checked at all


@quick
def feedback(ctx: Context) -> Feedback:
    """On the premises that the run was offered, and the text that was last sent up the ladder."""
    case = ctx.read(claim_records.load)
    sent = case.submission.claims if case.submission else ()
    listed = [briefs.of_claim(case, claim) for claim in dict.fromkeys((*case.premises, *sent))]
    return Feedback(
        established=[each for each in listed if each.citable],
        not_established=[each for each in listed if not each.citable],
        shortfall=_shortfall(case, sent[-1]) if sent else "",
        unsplit="".join(each["flaw"] for each in ctx.records("split")[-1:]),
    )


@quick
def premises(ctx: Context) -> list[ClaimBrief]:
    """For a model that is to know what may be cited, and nothing of how the text has fared."""
    case = ctx.read(claim_records.load)
    return [briefs.of_claim(case, claim) for claim in case.premises]


def _shortfall(case: Case, claim: str) -> str:
    found = case.fidelity(claim)
    return found.note if found and found.extent != "full" else ""


def has_something_to_mend(case: Case, final: str) -> bool:
    has_findings = any(case.standings[claim].findings for claim in case.under(final))
    return has_findings or case.standings[final].broken or bool(_shortfall(case, final))


def needs_revision(ctx: Context) -> bool:
    """A resolution is still claimed, and came back from the ladder with something to mend."""
    case = ctx.read(claim_records.load)
    final = case.submission.final if case.submission else None
    if final is None or case.resolution or last_verdict(ctx.records("round")) not in ("proved", "refuted"):
        return False
    return has_something_to_mend(case, final)
