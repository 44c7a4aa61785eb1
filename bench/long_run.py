"""A long run on the simulator, with 8 kB replies: disk and CPU time for each call, and the ledger against the bill."""

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bench import harness
from bench.provider import Act, Call, Simulator, for_campaigns, replies
from lakatos import Workspace
from lakatos.events import CallEnded, Recorded

_SIMULATOR = "import sys; from bench.long_run import serve; serve(sys.argv[1], int(sys.argv[2]))"
_PREAMBLE = r"\usepackage{amsmath,amssymb,amsthm}\newtheorem{lemma}{Lemma}[section]"


def _draft(chance: random.Random, citations: int) -> str:
    """New text and new labels each time, with references that point forwards and backwards."""
    keys = [f"k{number}" for number in chance.sample(range(10_000), chance.randint(4, 6))]
    body = "\n".join(
        rf"\section{{Step {key}}}\label{{s:{key}}} By Lemma~\ref{{l:{chance.choice(keys)}}} and "
        rf"\eqref{{e:{chance.choice(keys)}}} on page~\pageref{{s:{chance.choice(keys)}}}: "
        rf"\begin{{lemma}}\label{{l:{key}}}\begin{{equation}}\label{{e:{key}}} x \le y \end{{equation}}\end{{lemma}}"
        rf"\begin{{proof}}{replies.prose(chance, 6000 // len(keys))}\end{{proof}}"
        for key in keys
    )
    cited = keys[:citations]
    if cited:
        body += rf" See \cite{{{','.join(cited)}}}.\bibliographystyle{{plain}}\bibliography{{references}}"
    books = "\n".join(
        f"@book{{{key}, author={{A. Writer}}, title={{{key}}}, publisher={{P}}, year=1976}}" for key in cited
    )
    answer = replies.document(body).replace("\n", f"{_PREAMBLE}\n", 1)
    return replies.revision(answer=answer, notes=replies.prose(chance, 500), **({"references": books} if cited else {}))


def serve(rejecter: str, citations: int) -> None:
    def script(call: Call) -> Act | None:
        chance = random.Random(call.number)
        if call.role == rejecter:  # never accepted, so that every round is played
            return Act(
                text=replies.critique("reject", f"Gap {call.number}.", report=replies.prose(chance, replies.SIZE))
            )
        return Act(text=_draft(chance, citations)) if call.role == "author" else None

    with Simulator(script=script, keep_texts=False) as simulator:
        print(simulator.url, flush=True)
        sys.stdin.read()


def _cpu_seconds(but: int) -> float:
    """Of this process and all its descendants, living or ended, except the process `but`.

    An ended process counts for the one that waited for it. The sandbox's supervisor adopts and waits for
    bubblewrap's process 1, which has waited for the programs inside.
    """
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    living = (each.cpu_times() for each in psutil.Process().children(recursive=True) if each.pid != but)
    others = sum(each.user + each.system + each.children_user + each.children_system for each in living)
    return time.process_time() + ended.ru_utime + ended.ru_stime + others


def _bytes_on_disk(folder: Path) -> int:
    return sum(file.stat().st_blocks * 512 for file in folder.rglob("*"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.long_run", description=__doc__)
    parser.add_argument("--strategy", default="council", choices=("council", "rounds"))
    parser.add_argument("--rounds", type=int, default=40, help="at least 10")
    parser.add_argument("--plain", action="store_true", help="only author and critic: two calls for each draft")
    parser.add_argument("--citations", type=int, default=0, choices=range(5), help="how many works a draft cites")
    args = parser.parse_args()
    strategy = args.strategy
    pipe = subprocess.PIPE
    # In a process of its own, so that its time is not counted.
    command = [sys.executable, "-c", _SIMULATOR, "reviewer" if args.plain else "referee", str(args.citations)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as simulator:
        for name in harness.provider_variables():
            del os.environ[name]
        os.environ.update(harness.variables_for(url := simulator.stdout.readline().strip()))
        with tempfile.TemporaryDirectory() as folder:
            options = {"model": harness.MODELS["chat"], "strategy": strategy, "verify": False}
            Workspace(Path(folder, "warm")).solve(text="Import what is imported once.", rounds=1, **options)
            billed_before = for_campaigns.stats(url)["billed_usd"]
            marks, calls = [(_cpu_seconds(simulator.pid), 0, time.process_time())], 0

            def watch(event: object) -> None:
                nonlocal calls
                calls += isinstance(event, CallEnded)
                if isinstance(event, Recorded) and event.kind == "round":
                    marks.append((_cpu_seconds(simulator.pid), calls, time.process_time()))

            report = Workspace(Path(folder, "long")).solve(
                text="Prove it.", rounds=args.rounds, on_event=watch, **options
            )
            billed = for_campaigns.stats(url)["billed_usd"] - billed_before
            size = _bytes_on_disk(Path(folder, "long"))
            has_pdf = Path(report.folder, "answer.pdf").exists()
    if any("TeX gate" in remark for each in report.rounds for remark in each.remarks):
        sys.exit("A draft did not compile, so the figures would leave out some of TeX's work.")
    first, last = ((b[0] - a[0]) / (b[1] - a[1]) * 1000 for a, b in ((marks[0], marks[10]), (marks[-11], marks[-1])))
    early, late = (
        statistics.mean(call.usage["input_tokens"] for call in report.call_log[a[1] : b[1]])
        for a, b in ((marks[0], marks[10]), (marks[-11], marks[-1]))
    )
    print(f"{strategy}: {len(report.rounds)} rounds, {report.calls} calls, {'with' if has_pdf else 'no'} TeX")
    print(f"disk: {size / report.calls / 1000:.0f} kB a call, for the whole workspace with its write-ahead logs")
    print(f"CPU a call: {first:.0f} ms in the first ten rounds, {last:.0f} ms in the last ten: x{last / first:.2f}")
    print(f"tokens a prompt: {early:,.0f} in the first ten rounds, {late:,.0f} in the last ten: x{late / early:.2f}")
    whole, counted, own = (end - start for start, end in zip(marks[0], marks[-1], strict=True))
    print(
        f"CPU a call, all rounds: {whole / counted * 1000:.0f} ms, {own / counted * 1000:.0f} of them in this process"
    )
    print(f"CPU in all: {whole:.1f} s; recorded ${report.cost_usd:,.2f}, billed ${billed:,.2f}")


if __name__ == "__main__":
    main()
