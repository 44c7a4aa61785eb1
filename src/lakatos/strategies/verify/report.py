"""The reports of a check, of a question about a claim, and of a proof in Lean."""

from lakatos.store.claim_records import Formalisation
from lakatos.strategies.report_hooks import Part, StoredRun
from lakatos.trust import lean


def add(run: StoredRun, part: Part) -> None:
    if run.is_side_job("verify.asking", "explainer"):
        part.kind, part.summary, part.files = "answer", str(part.outputs.get("answer", "")), ["output.md"]
    elif run.is_side_job("verify.formalising", "formaliser"):
        # A kernel may turn out to be unsound after it has given its mark.
        own = (row.item for row in run.case.rows if row.run == run.case.run)
        objections = (lean.objection_to(each.version) for each in own if isinstance(each, Formalisation))
        if part.outputs and (unsound := next(filter(None, objections), None)):
            part.outputs = part.outputs | {"machine_checked": False, "answer": f"Not machine-checked. {unsound}"}
        part.kind, part.summary = "outputs", str(part.outputs.get("answer", ""))
    elif run.origin and run.origin.is_check and not run.rounds:
        part.kind, part.files = "check", ["status.md", "PROVED.md"]
