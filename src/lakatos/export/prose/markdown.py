"""Markdown's paragraphs, lists, tables and emphasis. HTML, links and images are only characters here."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from lakatos.export.prose.placeholders import Piece, Shelf, Style, Switch
from lakatos.export.prose.tree import (
    Formula,
    Grid,
    ItemList,
    Line,
    ListItem,
    Node,
    Paragraph,
    Quotation,
    Span,
    Text,
    Verbatim,
    words,
)

# An indented line is not code, and a line above a rule is not a heading: models write both as plain layout.
_PARSER = MarkdownIt("zero").enable(["blockquote", "heading", "list", "table", "emphasis", "newline"])
_RULE = re.compile(r"^[ \t]*([-=*\u2500\u2501\u2014])(?:[ \t]*\1){2,}[ \t]*$", re.M)
_BULLET = re.compile(r"^([ \t]*)[•◦▪][^\S\n]*", re.M)
_RELATION = re.compile(r"^([ \t]*)(>(?==| ?-?\d+(?![\d.)])|\ue000)|#(?= of ))", re.M)
_ENTRY = re.compile(r"(?<=[.:;,\ue001])\n(?=[ \t]*(?:\[[\w:+-]+\]|\((?:[a-h]|[ivx]+)\)) )")
_EMPHASIS: dict[str, Style] = {"strong": "bold", "em": "italic"}


class Markdown:
    """Styles stay on from one paragraph to the next, since a LaTeX group may span several."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._styles: Counter[str] = Counter()

    def nodes(self, text: str) -> list[Node]:
        text = _ENTRY.sub("  \n", _BULLET.sub(r"\1* ", _RULE.sub("", text)))
        text = _RELATION.sub(lambda found: found[1] + self._shelf.literal(found[2]), text)
        tokens = _PARSER.parse(text)
        # The parser drops the spare cells of a table, and what is nested too deeply.
        if _substance("".join(token.content + token.info for token in tokens)) != _substance(text):
            paragraphs = re.split(r"\n\s*\n", text)
            return [node for each in paragraphs for node in self._paragraphs(self._shelf.take(each))]
        return self._blocks(SyntaxTreeNode(tokens))

    def line(self, text: str) -> Line:
        """For a title, a marker or a cell, where nothing can be displayed."""
        return self._line(self._pieces(_PARSER.parseInline(text)[0].children or []))

    def _blocks(self, parent: SyntaxTreeNode) -> list[Node]:
        return [node for child in parent.children for node in self._block(child)]

    def _block(self, node: SyntaxTreeNode) -> list[Node]:
        if node.type == "blockquote":
            return [Quotation(tuple(self._blocks(node)))]
        if node.type in ("bullet_list", "ordered_list"):
            return [ItemList(tuple(ListItem(_marker(item), tuple(self._blocks(item))) for item in node.children))]
        if node.type == "table":
            rows = (row for part in node.children for row in part.children)
            return [Grid(tuple(tuple(self._line(self._inside(cell)) for cell in row.children) for row in rows))]
        if node.type == "heading":
            return self._paragraphs([Switch("bold", 1), *self._inside(node), Switch("bold", -1)])
        return self._paragraphs(self._inside(node))

    def _inside(self, node: SyntaxTreeNode) -> list[Piece]:
        return self._pieces([token for inline in node.to_tokens() for token in inline.children or ()])

    def _pieces(self, tokens: list[Token]) -> list[Piece]:
        pieces: list[Piece] = []
        for token in tokens:
            if style := _EMPHASIS.get(token.tag):
                pieces.append(Switch(style, token.nesting))
            elif token.type == "hardbreak":
                pieces.append(Text("", "break"))
            else:
                pieces += self._shelf.take(" " if token.type == "softbreak" else token.content)
        return pieces

    def _paragraphs(self, pieces: list[Piece]) -> list[Node]:
        nodes: list[Node] = []
        for stands_alone, run in itertools.groupby(pieces, _is_block):
            if stands_alone:
                nodes += (piece for piece in run if isinstance(piece, Verbatim | Formula))
            elif spans := self._line(list(run)):
                nodes.append(Paragraph(spans))
        return nodes

    def _line(self, pieces: list[Piece]) -> Line:
        spans = list(_merged(self._spans(pieces)))
        while spans and _is_blank(spans[-1]):
            spans.pop()
        spans = list(itertools.dropwhile(_is_blank, spans))
        for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
            if spans and isinstance(text := spans[end].content, Text):
                spans[end] = replace(spans[end], content=replace(text, text=strip(text.text)))
        return tuple(spans)

    def _spans(self, pieces: list[Piece]) -> Iterator[Span]:
        for piece in pieces:
            if isinstance(piece, Switch):
                self._styles[piece.style] = max(0, self._styles[piece.style] + piece.step)
                continue
            if isinstance(piece, Verbatim) or (isinstance(piece, Text) and piece.text and self._styles["code"]):
                piece = Text(piece.text, "code")
            elif isinstance(piece, Formula) and piece.display:
                piece = Formula(piece.with_tag, piece.source)
            yield Span(piece, self._styles["bold"] > 0, self._styles["italic"] > 0)


def _substance(text: str) -> int:
    return sum(map(str.isalnum, text))


def _marker(item: SyntaxTreeNode) -> Line:
    """The text's own numbers are kept, since it may refer to them. A plus may be one."""
    return words(item.info + item.markup) if item.info or item.markup == "+" else ()


def _is_block(piece: Piece) -> bool:
    return isinstance(piece, Verbatim) or (isinstance(piece, Formula) and piece.display)


def _is_blank(span: Span) -> bool:
    return isinstance(span.content, Text) and not span.content.text.strip()


def _merged(spans: Iterator[Span]) -> Iterator[Span]:
    alike = itertools.groupby(spans, lambda span: (getattr(span.content, "kind", None), span.bold, span.italic))
    for (kind, bold, italic), run in alike:
        if kind is None:  # formulas
            yield from run
        else:
            text = "".join(span.content.text for span in run if isinstance(span.content, Text))
            yield Span(Text(re.sub(r"[ \t\n]+", " ", text), kind), bold, italic)
