"""`python fail_on.py PATTERN COMMAND...` passes on a command's output, and fails if the pattern occurs in it.

It runs inside the sandbox, around programs that report an error and still exit with 0. It sees the whole output,
of which Lakatos keeps only the head and the tail.
"""

import os
import re
import subprocess
import sys


def main(pattern: str, *command: str) -> int:
    error, failed, recent = re.compile(pattern.encode()), False, b"\n"
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as program:
        assert program.stdout
        while chunk := os.read(program.stdout.fileno(), 65536):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
            recent = recent[-100:] + chunk
            failed = failed or bool(error.search(recent))
    return 128 - program.returncode if program.returncode < 0 else program.returncode or int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
