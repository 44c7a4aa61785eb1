"""The Python API. The terminal and the pages use nothing else.

Each method is a function of a lower package that takes the workspace first, so its signature is written once.
"""

from functools import partial

from lakatos.campaign import api as campaign_api
from lakatos.campaign import review
from lakatos.campaign.api import CampaignInterrupted
from lakatos.campaign.review_queue import Result
from lakatos.campaign.status import Status
from lakatos.claims import api as claim_api
from lakatos.claims import lemmas as added_lemmas
from lakatos.claims.claim_graph import ClaimNode
from lakatos.claims.claim_views import ClaimInFull, ClaimView, FindingView
from lakatos.claims.lemmas import LemmaView
from lakatos.claims.quotation_views import ExternalView
from lakatos.claims.rulings import Change
from lakatos.doctor import live_calls, machine
from lakatos.editor import saved_workflows as saved
from lakatos.editor import workflow_files
from lakatos.export import api as export_api
from lakatos.export import polish_runs
from lakatos.first_proof import api as first_proof_api
from lakatos.first_proof.api import BatchInterrupted
from lakatos.referee import api as referee_api
from lakatos.runner import (
    background,
    constructions,
    extraction,
    lemma_runs,
    parked_runs,
    question_runs,
    side_runs,
    single_run,
)
from lakatos.runner.background import Job
from lakatos.runner.extraction import Scan
from lakatos.runner.single_run import Interrupted
from lakatos.runs import changes as looks
from lakatos.runs import controls, lookup, preparation, script_replay, sources, uploads
from lakatos.runs.call_views import Exchange
from lakatos.runs.changes import Changes
from lakatos.runs.home import Home
from lakatos.runs.outcome import outcome_in_words
from lakatos.runs.report import Report, RoundView, verdict_in_words
from lakatos.store.approvals import Concern, Untrusted, in_words
from lakatos.store.database import Database
from lakatos.store.questions import Question
from lakatos.strategies.construct.views import Best
from lakatos.strategies.referee.views import PaperFinding, PaperResult
from lakatos.studies import api as study_api
from lakatos.studies.api import StudyInterrupted
from lakatos.studies.calibration import api as calibration_api
from lakatos.studies.calibration.figures import Calibration
from lakatos.studies.comparison import api as comparison_api
from lakatos.studies.comparison.figures import Comparison
from lakatos.workspace import approvals, worker
from lakatos.workspace.approvals import fingerprint

__all__ = [
    "BatchInterrupted",
    "Best",
    "Calibration",
    "CampaignInterrupted",
    "Change",
    "Changes",
    "ClaimInFull",
    "ClaimNode",
    "ClaimView",
    "Comparison",
    "Concern",
    "Exchange",
    "ExternalView",
    "FindingView",
    "Interrupted",
    "Job",
    "LemmaView",
    "PaperFinding",
    "PaperResult",
    "Question",
    "Report",
    "Result",
    "RoundView",
    "Scan",
    "Status",
    "StudyInterrupted",
    "Untrusted",
    "Workspace",
    "fingerprint",
    "in_words",
    "outcome_in_words",
    "verdict_in_words",
]


class Workspace(Home):
    """A folder with the database, an optional lakatos.toml, and a folder of plain files for each run."""

    # Runs
    solve = single_run.solve
    check = single_run.check
    construct = constructions.construct
    run = single_run.run_workflow
    resume = referee_api.with_report_files(single_run.resume)
    fork = single_run.fork
    wait = parked_runs.wait
    plan_run = single_run.plan_run
    plan_fork = single_run.plan_fork
    plan_resume = single_run.plan_resume
    plan = preparation.plan_solve
    plan_check = preparation.plan_check
    plan_construct = constructions.plan_construct
    add_sources = sources.add_sources
    in_background = background.in_background

    # Steering a run
    steer = controls.steer
    clear_steering = controls.clear_steering
    stop = controls.stop
    answer = controls.answer
    relay_prompt = controls.relay_prompt
    has_reply = controls.has_reply
    reply = controls.reply
    rename = controls.rename
    amend = controls.amend
    fund = controls.fund

    # Reading a run
    runs = lookup.all_runs
    find_runs = lookup.find_runs
    shown = looks.shown
    changes = looks.changes
    mark_seen = looks.mark_seen
    call = lookup.exchange
    document = lookup.document
    versions = lookup.versions
    run_outline = lookup.run_outline
    run_file = lookup.run_file
    export_folder = lookup.export_folder
    rerun = script_replay.rerun

    # Claims
    claim = claim_api.claim_in_full
    claim_graph = claim_api.graph_of
    paragraphs = claim_api.paragraphs
    endorse = claim_api.endorse
    object_to = claim_api.object_to
    plan_objection = claim_api.plan_objection
    withdraw_objection = claim_api.withdraw_objection
    approve = claim_api.approve
    retract = claim_api.retract
    ask = question_runs.ask
    plan_ask = question_runs.plan_ask
    add_lemma = lemma_runs.add_lemma
    plan_lemma = lemma_runs.plan_lemma
    lemmas = added_lemmas.lemmas_of
    way_on = added_lemmas.way_on
    formalise = side_runs.formalise

    # Notes and bundles
    export = export_api.export_run
    polish = polish_runs.polish
    plan_polish = polish_runs.plan_polish
    open_bundle = export_api.open_bundle
    open_example = export_api.open_example
    recheck = side_runs.recheck
    plan_recheck = side_runs.plan_recheck

    # Papers, lists and uploads
    scan = extraction.scan_papers
    extract = extraction.extract
    plan_extract = extraction.plan_extract
    referee = referee_api.referee
    plan_referee = referee_api.plan_referee
    outline = referee_api.outline
    result_text = referee_api.result_text
    later_run = referee_api.later_run
    import_list = extraction.import_list
    import_lists = extraction.import_lists
    lists_among = staticmethod(extraction.lists_among)
    keep_upload = uploads.keep_upload
    uploaded = uploads.uploaded
    uploaded_text = uploads.uploaded_text
    paper_named = uploads.paper_named
    columns_of = staticmethod(uploads.columns_of)

    # Campaigns
    campaign = campaign_api.run_campaign
    plan_campaign = campaign_api.plan_campaign
    work = worker.work
    campaigns = campaign_api.campaign_names
    campaign_status = campaign_api.campaign_status
    campaign_items = campaign_api.list_items
    campaign_of = campaign_api.campaign_of
    stop_campaign = campaign_api.stop_campaign
    review_queue = review.waiting_results
    review_page = review.review_page
    review_neighbours = review.review_neighbours
    result = review.result_of
    rule = review.rule
    yield_table = review.yield_rows
    yield_report = review.yield_report

    # Studies and First Proof
    calibrate = calibration_api.calibrate
    plan_calibration = calibration_api.plan_calibration
    calibration = calibration_api.calibration
    compare = comparison_api.compare
    plan_comparison = comparison_api.plan_comparison
    comparison = comparison_api.comparison
    studies = study_api.study_kinds
    study = study_api.study_figures
    stop_study = study_api.stop_study
    first_proof = first_proof_api.first_proof
    plan_first_proof = first_proof_api.plan_first_proof

    # Workflows
    built_in_workflows = staticmethod(workflow_files.built_in_workflows)
    copy_workflow = staticmethod(workflow_files.copy_workflow)
    validate = staticmethod(workflow_files.validate)
    draw = staticmethod(workflow_files.draw)
    workflow_schema = staticmethod(workflow_files.workflow_schema)
    saved_workflows = saved.saved_names
    list_workflows = saved.list_workflows
    workflow_file = saved.workflow_file
    open_workflow = saved.open_workflow
    edit_workflow = staticmethod(saved.edit_workflow)
    save_workflow = saved.save_workflow
    palette = staticmethod(saved.palette)
    run_graph = saved.run_graph
    run_progress = saved.run_progress

    # This machine and this folder
    doctor = machine.examine
    choices = machine.choices
    checkup = live_calls.checkup
    checkup_models = live_calls.checkup_models
    last_checkup = live_calls.last_checkup
    untrusted = approvals.untrusted
    trust = approvals.trust
    distrust = approvals.distrust

    def _upgrade(self, database: Database) -> None:
        from lakatos.workspace import upgrade

        database.persist(partial(upgrade.finish, database, self.path))
