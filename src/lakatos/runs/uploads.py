"""Files that come from a browser. They are kept in the workspace, and named by an id, never by a path."""

import re
from dataclasses import dataclass
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.papers import lists
from lakatos.papers import problem as problems
from lakatos.runs.home import Home
from lakatos.store import texts

_ID = re.compile(r"[0-9a-f]{16}/[^\W][\w.-]*")
_ARXIV = re.compile(
    r"(?:https?://(?:\w+\.)?arxiv\.org/\w+/|arxiv:)?((?:\d{4}\.\d{4,5}|[a-z-]+/\d{7})(?:v\d+)?)(?:\.pdf)?", re.I
)


@dataclass(frozen=True)
class UploadedText:
    text: str
    warning: str
    is_pdf: bool  # then it has no text yet: a model transcribes it


def keep_upload(home: Home, name: str, content: bytes) -> str:
    """Returns its id. The name is kept as far as it is safe, since it names the run and tells the format."""
    if not content:
        raise LakatosError(f"{name} is empty.")
    plain = re.sub(r"[^\w.-]+", "-", re.split(r"[/\\]", name)[-1])[-60:].lstrip(".-") or "upload"
    upload = f"{texts.digest(content)[:16]}/{plain}"
    file = home.path / "uploads" / upload
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        raise LakatosError(f"{file} cannot be written: {error.strerror}.") from None
    return upload


def uploaded(home: Home, upload: str) -> Path:
    file = home.path / "uploads" / upload
    if len(upload) > 100 or not _ID.fullmatch(upload) or not file.is_file():
        raise LakatosError(f"{upload[:100]!r} is neither an upload nor an arXiv id.")
    return file


def paper_named(home: Home, name: str) -> str:
    """An upload or an arXiv id, as a source for `extract`, `campaign` or `context`."""
    found = _ARXIV.fullmatch(name.strip())
    return found[1] if found else str(uploaded(home, name))


def uploaded_text(home: Home, upload: str) -> UploadedText:
    """The statement in an uploaded file, as a model would get it."""
    file = uploaded(home, upload)
    if (found := problems.read(file)).pdf:
        return UploadedText("", "", is_pdf=True)
    text = textfiles.read(file) if found.source else found.text  # a task keeps its provenance
    return UploadedText(text, found.warning, is_pdf=False)


def columns_of(path: str | Path) -> lists.ColumnChoice:
    """The columns of a problem list that may hold its statements. A file that is no list has none."""
    file = Path(path).expanduser()
    return lists.column_choice(file) if lists.is_list(file) else lists.ColumnChoice({}, None)
