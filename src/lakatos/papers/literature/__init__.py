"""Searching arXiv, OpenAlex and Semantic Scholar, and fetching papers from arXiv."""

from lakatos.papers.literature.identifiers import arxiv_id_of, is_category
from lakatos.papers.literature.library import Library
from lakatos.papers.literature.records import Record, Searched

__all__ = ["Library", "Record", "Searched", "arxiv_id_of", "is_category"]
