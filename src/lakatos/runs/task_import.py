"""A problem list as task files. It needs no model, and only the statements leave the list."""

import hashlib
from collections import Counter
from collections.abc import Sequence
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


def folder_names(lists: Sequence[Path]) -> list[str]:
    """Lists of one name are told apart by their folder, else by their format, else by number."""
    ways = [
        (each.stem, f"{each.resolve().parent.name}-{each.stem}", f"{each.stem}-{each.suffix[1:]}") for each in lists
    ]
    uses = Counter(name.casefold() for names in ways for name in names)
    return [
        next((name for name in names if uses[name.casefold()] == 1), f"{names[1]}-{number}")
        for number, names in enumerate(ways, 1)
    ]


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
