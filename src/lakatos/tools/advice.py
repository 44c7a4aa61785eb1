"""The commands that install the sandbox and its programs, on each system."""

import sys

TESTED = "Lakatos has been tested on Debian 12 only, with both sandboxes"
_SYSTEMS = {"linux": "Ubuntu 24.04", "darwin": "macOS", "win32": "Windows"}
_TEX = {
    "linux": "sudo apt install texlive-latex-recommended lmodern",
    "darwin": "brew install --cask mactex-no-gui",
    "win32": "winget install MiKTeX.MiKTeX",
}
_PROFILE = "abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }"
SET_UP = {
    _SYSTEMS["linux"]: [
        "sudo apt install bubblewrap build-essential python3-dev pari-gp gap-core singular",
        f"echo '{_PROFILE}' | sudo tee /etc/apparmor.d/bwrap",
        "sudo apparmor_parser -r /etc/apparmor.d/bwrap",
        _TEX["linux"],
        "pip install '.[science]'",
        "pip install '.[portable]'  # in place of all those, if you are not root",
    ],
    _SYSTEMS["darwin"]: ["pip install .  # it brings the portable sandbox", _TEX["darwin"]],
    _SYSTEMS["win32"]: [
        "pip install .  # it brings the portable sandbox",
        _TEX["win32"],
        "wsl --install  # or else Ubuntu inside Windows, which can have bubblewrap",
    ],
}


def for_tex() -> str:
    system = sys.platform if sys.platform in _SYSTEMS else "linux"
    return f"On {_SYSTEMS[system]}: {_TEX[system]}"
