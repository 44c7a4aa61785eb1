"""A script, its output and its limits, as evidence that can be run again."""

import hashlib
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel

from lakatos.tools import scripts
from lakatos.tools.data import IN_THE_SANDBOX, Data
from lakatos.tools.sandbox import Limits, Ran, Sandbox
from lakatos.tools.scripts import Language

HANDLE = r"\bS-[0-9a-f]{8}\b"
MOST_SCRIPTS = 12  # that one claim may rely on


class Script(BaseModel):
    language: Language
    code: str

    @property
    def id(self) -> str:
        return f"S-{hashlib.sha256(f'{self.language} {self.code}'.encode()).hexdigest()[:8]}"


class Computation(Script):
    limits: Limits
    ran: Ran

    @property
    def ending(self) -> str:
        if self.ran.ended == "exit":
            return f"exit code {self.ran.exit_code}"
        return f"stopped at the limit of {self.ran.ended}"

    def output_in_words(self) -> str:
        return f"{self.id} ({self.language}, {self.ending}) printed:\n{self.ran.output.rstrip() or '(nothing)'}"

    def in_full(self) -> str:
        return f"The script {self.id}:\n{self.code}\n\n{self.output_in_words()}"


class Placed(Computation):
    """As a run's record has it."""

    folder: str = ""  # those with the same name here ran in the same folder
    is_a_check: bool = False  # a checker ran it, so no proof can cite it


@dataclass(frozen=True)
class Workbench:
    """Where a run's scripts are run."""

    sandbox: Sandbox
    limits: Limits
    folder: Path  # kept from script to script
    data: Data = field(default_factory=Data)

    @property
    def languages(self) -> list[Language]:
        return scripts.runnable(self.sandbox)

    async def run(self, script: Script) -> Computation:
        files = await self.data.contents()
        is_exposed = self.sandbox.problem if script.language == "python" else self.sandbox.exposes_programs
        if files and is_exposed and IN_THE_SANDBOX in script.code:
            ran = await self._run_unsandboxed(script, files)
        else:
            ran = await scripts.run_script(self.sandbox, script.language, script.code, self.folder, self.limits, files)
        return Computation(language=script.language, code=script.code, limits=self.limits, ran=ran)

    async def _run_unsandboxed(self, script: Script, files: dict[str, bytes]) -> Ran:
        """The path of the data exists only in a sandbox, and a sound script must not fail for lack of it."""
        with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as copy:
            for name, content in files.items():
                Path(copy, Path(name).name).write_bytes(content)
            code = script.code.replace(IN_THE_SANDBOX, copy)
            ran = await scripts.run_script(self.sandbox, script.language, code, self.folder, self.limits, files)
        return ran.model_copy(update={"output": ran.output.replace(copy, IN_THE_SANDBOX)})

    async def run_alone(self, script: Script) -> Computation:
        """In an empty folder, so that the output follows from the script and nothing else."""
        with tempfile.TemporaryDirectory(prefix="lakatos-", ignore_cleanup_errors=True) as empty:
            return await replace(self, folder=Path(empty)).run(script)
