"""A problem list as task files. It needs no model, and only the statements leave the list."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import tasks
from lakatos.papers.lists import read_list


@dataclass(frozen=True)
class Imported:
    folder: str
    column: str
    tasks: dict[str, str]  # the file of each id
    kept: list[str]  # files that were there with another text, and were left as they are
    skipped: list[tuple[str, str]]
    notes: list[str]


def write_tasks(path: Path, column: str | None, folder: Path) -> Imported:
    found = read_list(path, column)
    done = Imported(str(folder), found.column, {}, [], found.skipped, found.notes)
    taken: set[str] = set()
    for problem in found.problems:
        name = tasks.slug(problem.id, 60)
        if not name or name in taken:
            name = f"{name or 'problem'}-{hashlib.sha256(problem.id.encode()).hexdigest()[:6]}"
        taken.add(name)
        head = {"source": path.name, "id": problem.id, "title": problem.title, "reference": problem.source}
        file, text = folder / f"{name}.md", tasks.render(head, problem.statement)
        try:
            if not file.exists():
                textfiles.write(file, text)
            elif textfiles.read(file) != text:
                done.kept.append(str(file))
        except OSError as error:
            raise LakatosError(f"{file} cannot be written: {error.strerror}.") from None
        done.tasks[problem.id] = str(file)
    return done
