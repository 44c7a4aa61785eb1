"""One job: take an item as far as it goes. A job may come twice, so every step can be repeated for nothing."""

import asyncio
import time
from typing import Any

import sqlalchemy as sa

from lakatos.campaign import duplicates, intake, objects, setup
from lakatos.campaign.intake import Entrant, Task
from lakatos.campaign.setup import Setup
from lakatos.errors import DatabaseAway, RunBusy, cause_of
from lakatos.flow.advance import Ending
from lakatos.models.ledger import Shortfall
from lakatos.papers import problem, tasks
from lakatos.runner.hosts import Host
from lakatos.runner.templates import TemplateRun
from lakatos.runs.new_run import Start
from lakatos.runs.stored_setup import Settings, lacks_shared_money
from lakatos.store import campaign_items, claim_records, documents, runs, texts
from lakatos.store.postgres import impatient
from lakatos.store.tables import Item
from lakatos.strategies.extract.parts import Stored
from lakatos.strategies.verify.roles import families_behind
from lakatos.trust.facts import handle

FOR_ASSESSMENT = 0.25  # of a problem's budget, which its search cannot spend
_BUSY_SECONDS = 2.0
_USUAL_PACKAGE = 150_000  # characters, which the default budget of an assessment allows for
_PARTS = {"output.md": "Its account", "proofs.md": "Its proofs"}

Changes = dict[str, Any]


def job_of(item: Item) -> str:
    return f"campaign/{item.campaign}/{item.number}-{item.key[:8]}-{item.turn}"


def _is_sampled(item: Item, share: float) -> bool:
    """By a hash, so that no result has a say in it, and a second try draws the same."""
    return int(texts.digest(f"{item.campaign} {item.key}")[:8], 16) < share * 2**32


def _package_of(conn: sa.Connection, run: str) -> str:
    """What a run has produced, as the screener reads it. The run's verdicts and its state are no part of that."""
    latest = documents.latest(conn, run, _PARTS)
    found = {title: texts.get(conn, latest[name].text).strip() for name, title in _PARTS.items() if name in latest}
    if not any(found.values()):  # `routes` writes claims and no documents
        case = claim_records.load(conn, run)
        tops = [claim for claim in case.filings if not case.standings[claim].broken]
        wanted = dict.fromkeys(each for claim in tops for each in case.under(claim))
        found = {f"Claim {handle(c)}": f"{case.claim(c).statement}\n\nProof. {case.claim(c).proof}" for c in wanted}
    return "\n\n".join(f"# {title}\n\n{text}" for title, text in found.items() if text)


class ItemJobs:
    def __init__(self, host: Host) -> None:
        self.host, self.database = host, host.database

    async def do(self, job: str) -> None:
        _, campaign, rest = job.split("/")
        number, fuse = rest.partition("-")[0], self.host.fuses[campaign]
        await self.host.wait_while(lambda: fuse.is_hot)
        with impatient(), self.database.write(at_once=False) as conn:
            item = campaign_items.get(conn, int(number))
            if job != job_of(item) or item.state not in campaign_items.UNDER_WAY:
                return
            if self.host.cause or campaign_items.names(conn)[item.campaign]:
                campaign_items.update(conn, item.number, state="due")
                return
            campaign_items.update(conn, item.number, state="running")
            own = setup.load(conn, campaign_items.setups(conn, item.campaign)[item.collection])
            body = texts.get(conn, item.body)
        fuse.running += 1
        try:
            changes = await (self._extract if item.kind == "paper" else self._attack)(item, own, body)
        except RunBusy:
            changes = {"state": "due", "not_before": time.time() + _BUSY_SECONDS}
        except DatabaseAway:  # the queue brings the job again
            raise
        except Exception as error:
            changes = {"state": "failed", "reason": self.host.environment.redact(cause_of(error))}
        finally:
            fuse.running -= 1
        blown = fuse.note(changes["state"], changes.get("reason", ""))
        with impatient(), self.database.write() as conn:
            if blown and campaign_items.counts(conn, item.campaign).keys() & {"due", "queued"}:
                campaign_items.set_stopped(conn, item.campaign, campaign_items.names(conn)[item.campaign] or blown)
            if campaign_items.get(conn, item.number).turn == item.turn:
                made, cost = campaign_items.spend(conn, item.number)
                campaign_items.update(
                    conn, item.number, **{"reason": "", "calls": made, "cost_usd": cost, "written": False} | changes
                )

    async def _extract(self, item: Item, own: Setup, body: str) -> Changes:
        paper = Stored.model_validate_json(body)
        run, start = f"{paper.slug}-x{item.number}", Start.without_problem(item.title[:70])
        order = TemplateRun(run, start, own.extraction, {"papers": [paper.model_dump()]}, walks_again=True)
        ending = await self._advance(item, "run", order)
        if ending[0] != "completed":
            return self._held_up(item, ending)
        outputs = ending[1]["outputs"]
        with impatient(), self.database.write() as conn:
            written = documents.latest(conn, run, [each["file"] for each in outputs["tasks"]])
            files = (texts.get(conn, written[each["file"]].text) for each in outputs["tasks"])
            found = [intake.task_of(problem.from_text(text), tasks.split(text)[0], "", paper) for text in files]
            intake.enter(
                conn,
                item.campaign,
                item.collection,
                map(Entrant.of, found),
                repeat=own.config.repeat,
                data=own.config.data_digest,
            )
        unread = " ".join(each["reason"] for each in outputs["unreadable"])
        return {"state": "failed" if unread else "done", "reason": unread}

    async def _attack(self, item: Item, own: Setup, body: str) -> Changes:
        task, cap = Task.model_validate_json(body), own.config.problem_budget
        run = f"{tasks.slug(task.name, 30) or 'problem'}-p{item.number}"
        source = "\n\n".join(filter(None, [task.origin.words, task.origin.quote]))
        start = Start(problem.Problem(task.text, task.title, task.name), {}, source=task.origin.words, passage=source)
        template = own.stages[min(item.stage, len(own.stages) - 1)]
        # Assessments of earlier stages have used some of the budget.
        budget = cap and cap * (1 - FOR_ASSESSMENT * (not own.is_scored)) - self._spent_beside(item, run)
        ending = await self._advance(item, "run", TemplateRun(run, start, template, budget_usd=budget))
        is_spent = ending[1].get("waiting_for") in ("budget", "time") and not lacks_shared_money(ending[1])
        if ending[0] != "completed" and not is_spent:
            return self._held_up(item, ending)
        changes = self._scored(run) if own.is_scored else await self._assess(item, own, task, run, start)
        if is_spent and changes["state"] == "done":
            flag = "--problem-budget" if ending[1]["waiting_for"] == "budget" else "--hours"
            changes["reason"] = f"Its search ran out. It goes on under a higher {flag}."
            changes["state"] = "done" if "progress" in changes else "waiting"  # with nothing to screen
        return {"progress": 0} | changes if changes["state"] == "done" else changes

    def _scored(self, run: str) -> Changes:
        with impatient(), self.database.read() as conn:
            return {"state": "done"} | objects.progress_of(conn, run)

    async def _assess(self, item: Item, own: Setup, task: Task, run: str, start: Start) -> Changes:
        with impatient(), self.database.read() as conn:
            package, searched, case = _package_of(conn, run), runs.get(conn, run), claim_records.load(conn, run)
            same = (campaign_items.get(conn, each) for each in duplicates.same(conn, "package", package))
            twin = next((each.number for each in same if each.number != item.number and each.key == item.key), None)
            authors = families_behind(conn, run, Settings.of(conn, searched).seating)
        if not package:
            return {"state": "done"}
        if twin:
            return {"state": "done", "progress": 0, "same_as": twin}
        name, cap = f"{run}-audit-{texts.digest(package)[:4]}", own.config.problem_budget
        is_sampled = _is_sampled(item, own.config.sample)
        inputs = {"package": texts.digest(package), "sampled": is_sampled, "source": task.origin.model_dump()}
        beside = Start(start.problem, {}, searched.book, start.source, (package.encode(),))
        usual = own.assessment.usual.budget_usd * (1 + len(package) / _USUAL_PACKAGE)
        budget = cap - self._spent_beside(item, name) if cap else usual
        assessing = TemplateRun(name, beside, own.assessment, inputs, budget, authors)
        ending = await self._advance(item, "assessment", assessing)
        if ending[0] != "completed":
            return self._held_up(item, ending)
        found = ending[1]["outputs"] | {"original": case.resolution or (case.submission and case.submission.final)}
        found["is_flagged"] = found["screening"]["kind"] != "none"
        if found["is_flagged"] or is_sampled:
            await self._keep(item, name, found, package)
        return {"state": "done", "progress": int(found["screening"]["progress"])}

    async def _keep(self, item: Item, assessment: str, found: dict[str, Any], package: str) -> None:
        sketch = await asyncio.to_thread(duplicates.Sketch.of, "package", package) if found["is_flagged"] else None
        with impatient(), self.database.write() as conn:
            if claim := (found["audit"] or {}).get("claim"):  # the rest of the ladder may have broken it
                found["has_fallen"] = claim_records.load(conn, assessment).standings[claim].broken
            if sketch:
                found["near_result"] = duplicates.nearest(conn, sketch, item.number)
                duplicates.enter(conn, sketch, item.number)
            campaign_items.add_result(conn, item.number, assessment, found)

    def _spent_beside(self, item: Item, run: str) -> float:
        with impatient(), self.database.read() as conn:
            return campaign_items.spend(conn, item.number, other_than=run)[1] or 0.0

    async def _advance(self, item: Item, column: str, order: TemplateRun) -> Ending:
        def note(conn: sa.Connection, is_new: bool) -> None:
            if is_new:
                campaign_items.link(conn, item.number, order.run)
            campaign_items.update(conn, item.number, **{column: order.run})

        return await order.advance(self.host, note)

    def _held_up(self, item: Item, ending: Ending) -> Changes:
        state, reason, waiting_for = ending[0], ending[1].get("reason", ""), ending[1].get("waiting_for")
        shortfall = Shortfall.of(ending[1])
        if lacks_shared_money(ending[1]) or waiting_for in ("key", "credit"):  # it would stop every other item too
            said = f"{shortfall} Raise --budget." if shortfall else reason
            with impatient(), self.database.write() as conn:
                campaign_items.set_stopped(conn, item.campaign, campaign_items.names(conn)[item.campaign] or said)
            return {"state": "due"}
        if waiting_for in ("reset", "worker"):
            return {"state": "due", "not_before": ending[1]["until"], "reason": reason}
        if state == "stopped":
            with impatient(), self.database.read() as conn:
                now = campaign_items.get(conn, item.number)
                by_hand = any(runs.get(conn, each).stop_requested for each in (now.run, now.assessment) if each)
                is_alone = by_hand and not campaign_items.names(conn)[item.campaign]
            return {"state": "waiting", "reason": reason} if is_alone else {"state": "due"}
        if shortfall:
            return {"state": "waiting", "reason": f"{shortfall} Raise --problem-budget."}
        is_a_fault = state == "failed" or waiting_for in ("provider", "context", "reply")
        return {"state": "failed" if is_a_fault else "waiting", "reason": reason}
