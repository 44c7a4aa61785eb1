"""Searching arXiv, OpenAlex and Semantic Scholar, and fetching papers from arXiv."""

from lakatos.papers.literature.library import Library
from lakatos.papers.literature.records import Record, Searched

__all__ = ["Library", "Record", "Searched"]
