"""The Python API. The terminal and the pages use nothing else."""

from lakatos.campaign.review_queue import Result
from lakatos.campaign.status import Status
from lakatos.claims.claim_graph import ClaimNode, Paragraph
from lakatos.claims.claim_views import ClaimInFull, FindingView
from lakatos.claims.quotation_views import ExternalView
from lakatos.claims.rulings import Change
from lakatos.doctor.live_calls import Checkup
from lakatos.doctor.machine import Diagnosis
from lakatos.runner.driver import Interrupted
from lakatos.runs.imported import Imported
from lakatos.runs.plans import Plan
from lakatos.runs.report import Exchange, Report, RoundView, verdict_in_words
from lakatos.store.approvals import Concern, Untrusted, in_words
from lakatos.store.questions import Question
from lakatos.workspace.approvals import fingerprint
from lakatos.workspace.background import Background, Job
from lakatos.workspace.browsing import Browsing, Version
from lakatos.workspace.calibrating import Calibrating
from lakatos.workspace.campaigns import CampaignInterrupted, Campaigns
from lakatos.workspace.checkups import Checkups
from lakatos.workspace.claims import Claims
from lakatos.workspace.comparing import Comparing
from lakatos.workspace.first_proof import BatchInterrupted, BatchPlan, FirstProof
from lakatos.workspace.papers import Papers, Scan
from lakatos.workspace.reading import Reading
from lakatos.workspace.running import Running
from lakatos.workspace.sharing import Sharing
from lakatos.workspace.studies import StudyInterrupted
from lakatos.workspace.uploads import Uploads
from lakatos.workspace.workflows import Workflows

__all__ = [
    "BatchInterrupted",
    "BatchPlan",
    "CampaignInterrupted",
    "Change",
    "Checkup",
    "ClaimInFull",
    "ClaimNode",
    "Concern",
    "Diagnosis",
    "Exchange",
    "ExternalView",
    "FindingView",
    "Imported",
    "Interrupted",
    "Job",
    "Paragraph",
    "Plan",
    "Question",
    "Report",
    "Result",
    "RoundView",
    "Scan",
    "Status",
    "StudyInterrupted",
    "Untrusted",
    "Version",
    "Workspace",
    "fingerprint",
    "in_words",
    "verdict_in_words",
]


class Workspace(
    Calibrating,
    Comparing,
    Campaigns,
    Browsing,
    Checkups,
    Claims,
    Running,
    Reading,
    Sharing,
    Papers,
    Workflows,
    Background,
    Uploads,
    FirstProof,
):
    """A folder with the database, an optional lakatos.toml, and a folder of plain files for each run."""
