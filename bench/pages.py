"""How long the pages take, over HTTP, on a workspace of 3,800 simulated runs and one run with 3,000 claims."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from bench import campaign, harness, scale
from bench.provider import for_campaigns
from lakatos import Workspace

_REPEATS = 9


def fill(workspace: Workspace) -> None:
    """A campaign's problems, each with its screening, and more runs of their own than one page lists."""
    options = {"model": harness.MODELS["chat"], "rounds": 1}
    with for_campaigns.simulator(0) as url, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(harness.variables_for(url))
        for file in campaign.write_problems(Path(scratch), 1).values():
            workspace.campaign(
                file, name="bolzano", parallel=200, verify=False, literature=False, budget=1e6, **options
            )
        scale.fill(workspace, workspace.solve(text="Prove it.", strategy="routes", **options).run)
        for number in range(25):
            workspace.solve(text=f"Is {number} a sum of two squares?", **options)


def pages(workspace: Workspace) -> dict[str, str]:
    large, *_, usual = workspace.runs()
    run, claim = f"/runs/{usual.run}", large.claims[len(large.claims) // 2].claim
    return {
        "start": "/",
        "runs": "/runs",
        "run": run,
        "changes": f"{run}/documents/proofs.md?view=changes",
        "timeline": f"{run}/calls",
        "call": f"{run}/calls/3",
        "claim": f"{run}/claims/{usual.claim}",
        "workflows": "/workflows",
        "campaigns": "/campaigns",
        "campaign": "/campaigns/bolzano",
        "campaign, searched": "/campaigns/bolzano?search=suppose&progress=2&page=2",
        "queue": "/review",
        "result": f"/review/{workspace.review_queue(limit=1)[0].number}",
        "3,000 claims: run": f"/runs/{large.run}",
        "3,000 claims: graph": f"/runs/{large.run}/claims",
        "3,000 claims: one": f"/runs/{large.run}/claims/{claim}",
    }


def measure(workspace: Workspace) -> None:
    addresses = pages(workspace)
    command = [sys.executable, "-m", "lakatos", "serve", "--port", "0", "--json", "--workspace", workspace.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            with httpx2.Client(follow_redirects=True, trust_env=False, timeout=60) as http:
                origin = http.get(json.loads(server.stdout.readline())["url"]).url
                time.sleep(5)  # a reader's first look at the first page
                print(f"{'page':22}{'first':>9}{'median':>10}")
                for name, address in addresses.items():
                    times = [
                        http.get(origin.join(address)).raise_for_status().elapsed.total_seconds() * 1000
                        for _ in range(_REPEATS)
                    ]
                    print(f"{name:22}{times[0]:6.0f} ms{statistics.median(times):7.0f} ms")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.pages", description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder to fill once, and to measure again later")
    kept = parser.parse_args().keep
    for name in harness.provider_variables():
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(kept or scratch)
        if not workspace.campaigns():
            fill(workspace)
        measure(workspace)


if __name__ == "__main__":
    main()
