"""Bolzano's whole workload against the simulator, beside a bare loop over the OpenAI SDK.

Each measured part is a process of its own, and all of its CPU time counts, from its imports to the runs' files.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import harness
from bench.provider import for_campaigns, replies

WORKLOAD = {4: 2_020, 2: 1_780}  # problems, by their rounds


def measured(*command: object) -> tuple[float, float, float]:
    """CPU seconds, peak MiB and wall seconds."""
    began, process = time.monotonic(), subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} ended with status {status}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, time.monotonic() - began


def write_problems(folder: Path, share: float) -> dict[int, Path]:
    chance, files = random.Random(0), {}
    for rounds, count in WORKLOAD.items():
        rows = [{"id": f"r{rounds}-{n}", "problem": replies.prose(chance, 1500)} for n in range(round(count * share))]
        files[rounds] = folder / f"rounds-{rounds}.json"
        files[rounds].write_text(json.dumps(rows))
    return files


async def bare_loop(calls: int, parallel: int) -> None:
    import httpx2
    from openai import AsyncOpenAI

    http = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64), timeout=600)
    client, left = AsyncOpenAI(http_client=http, max_retries=0), iter(range(calls))
    messages = [{"role": "user", "content": replies.prose(random.Random(0), 16_000)}]

    async def work() -> None:
        for _ in left:
            async for _chunk in await client.chat.completions.create(model="gpt-5.5", messages=messages, stream=True):
                pass

    await asyncio.gather(*(work() for _ in range(parallel)))


def run_bare(parallel: int, latency: float) -> float:
    """CPU milliseconds a call."""
    with for_campaigns.simulator(latency) as url:
        os.environ.update(harness.variables_for(url))
        cpu, memory, _ = measured("-m", "bench.campaign", "--bare", calls := 4 * parallel, "--parallel", parallel)
    each = cpu / calls * 1000
    print(f"bare SDK loop, {calls} streamed calls: {each:.1f} CPU ms a call, {memory:.0f} MiB", flush=True)
    return each


def run_campaign(share: float, parallel: int, latency: float) -> float:
    """CPU milliseconds a call."""
    with for_campaigns.simulator(latency) as url, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(harness.variables_for(url))
        workspace, parts = Path(scratch, "research"), []
        lakatos = ("-m", "lakatos", "--workspace", workspace)
        for rounds, file in write_problems(Path(scratch), share).items():
            options = (
                "--name",
                "bolzano",
                "--rounds",
                rounds,
                "--model",
                harness.MODELS["chat"],
                "--parallel",
                parallel,
            )
            parts.append(
                measured(
                    *lakatos, "campaign", file, *options, "--no-verify", "--no-literature", "--budget", 1e6, "--yes"
                )
            )
        seen = for_campaigns.stats(url)
        calls, search = (
            seen["calls"],
            sum(seen["by_role"].get(role, 0) for role in ("prover", "verifier", "summarizer")),
        )
        disk = sum(file.stat().st_blocks * 512 for file in workspace.rglob("*"))
        show, review = (min(measured(*lakatos, command)[2] for _ in range(3)) for command in ("show", "review"))
    each = sum(part[0] for part in parts) / calls * 1000
    print(
        f"{round(sum(WORKLOAD.values()) * share)} problems: {calls} calls ({search} of the search), "
        f"at most {seen['most_at_once']} in flight, in {sum(part[2] for part in parts):.0f} s\n"
        f"  {each:.1f} CPU ms and {disk / calls / 1000:.1f} kB a call, "
        f"{max(part[1] for part in parts):.0f} MiB; show {show:.2f} s, review {review:.2f} s",
        flush=True,
    )
    return each


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.campaign", description=__doc__)
    parser.add_argument("--share", type=float, action="append", help="of the workload [default: 0.1, then 1]")
    parser.add_argument("--parallel", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=20.0, help="seconds that a reply takes, times the share")
    parser.add_argument("--bare", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.bare:
        return asyncio.run(bare_loop(args.bare, args.parallel))
    for name in (*harness.provider_variables(), "PYTHONDONTWRITEBYTECODE"):  # an installed package has its bytecode
        os.environ.pop(name, None)
    after = run_bare(args.parallel, args.latency / 4)
    for share in args.share or (0.1, 1.0):  # a shared machine's speed drifts, so the bare loop runs on both sides
        before, each = after, run_campaign(share, args.parallel, args.latency * share)
        after = run_bare(args.parallel, args.latency / 4)
        print(f"  {2 * each / (before + after):.2f} times the mean of the two bare loops", flush=True)
    return None


if __name__ == "__main__":
    main()
