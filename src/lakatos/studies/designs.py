"""What the design of any study says about its jobs."""

from abc import abstractmethod

from pydantic import BaseModel

from lakatos.runner.templates import Template
from lakatos.studies.jobs import StudyJob


class StudyDesign(BaseModel):
    name: str

    @property
    @abstractmethod
    def templates(self) -> list[Template]: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """How many jobs it has. They are numbered from 1."""

    @property
    @abstractmethod
    def job_usd(self) -> float:
        """What should be free before one starts beside others."""

    @abstractmethod
    async def work_on(self, number: int, job: StudyJob) -> None: ...
