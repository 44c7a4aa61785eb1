"""A workspace on a network drive. The other machine is a process with another boot id and host name."""

import subprocess
import sys
from pathlib import Path

OPEN_AND_WAIT = "import lakatos; w = lakatos.Workspace('copy'); print(len(w.runs()), flush=True); input()"


def test_a_second_machine_is_refused_until_the_first_has_left(solve, workspace, cli, program):
    Path("boot_id").write_text("0badcafe-0000")
    there = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-uts", "--hostname", "node-7", "--die-with-parent"]
    there += ["--ro-bind", "boot_id", "/proc/sys/kernel/random/boot_id", sys.executable]
    solve()
    refused = subprocess.run([*there, "-m", "lakatos", "show"], capture_output=True, text=True, timeout=90)
    assert (refused.returncode, "is open on" in refused.stderr) == (2, True)

    subprocess.run(["cp", "-r", workspace.path, "copy"], check=True)
    with subprocess.Popen(
        [*there, "-c", OPEN_AND_WAIT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:
        assert other.stdout.readline() == "1\n"
        assert "is open on node-7" in cli("show", "-w", "copy").err
        other.communicate("\n")
    assert cli("show", "-w", "copy").code == 0
