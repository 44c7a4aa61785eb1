"""How long `lakatos --help` takes: the median of 20 runs."""

import statistics
import subprocess
import sys
import time

seconds = []
for _ in range(20):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "lakatos", "--help"], check=True, capture_output=True)
    seconds.append(time.perf_counter() - began)
print(f"{statistics.median(seconds):.2f} s")
