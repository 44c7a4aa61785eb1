"""Markdown or LaTeX from anyone, as HTML that can do nothing but be read. A script typesets the `.math` elements."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from lakatos.export.prose.reader import Origin, PassageReader
from lakatos.export.prose.tree import Formula, Grid, ItemList, Line, Node, Paragraph, Quotation, Span, Verbatim
from lakatos.tex.scanner import BEGIN_DOCUMENT, END_DOCUMENT

_HANDLE = re.compile(r"\bC-[0-9a-f]{8}\b")
_LONGEST_HEADING = 120


class Typesetter:
    def __init__(self, problem: str = "", proofs: str = "", claims_at: str = "") -> None:
        """The two texts lend their macros and labels. With `claims_at`, a claim's handle links there."""
        self._reader, self._claims_at = PassageReader(problem, proofs, {}), claims_at

    def html(self, text: str, origin: Origin = "remark") -> Markup:
        if origin != "remark" and (begin := BEGIN_DOCUMENT.search(text)):
            text = END_DOCUMENT.split(text[begin.end() :], maxsplit=1)[0]
        return self._nodes(self._reader.read(text, origin).nodes)

    def line(self, text: str, origin: Origin = "problem") -> Markup:
        return self._line(self._reader.line(text, origin))

    def _nodes(self, nodes: Iterable[Node]) -> Markup:
        return Markup("").join(map(self._node, nodes))

    def _node(self, node: Node) -> Markup:
        match node:
            case Paragraph():
                form = '<p class="heading">{}</p>' if _is_heading(node.spans) else "<p>{}</p>"
                return Markup(form).format(self._line(node.spans))
            case Formula():
                return Markup('<div class="math display" data-source="{}">{}</div>').format(node.source, node.with_tag)
            case Verbatim():
                return Markup("<pre>{}</pre>").format(node.text)
            case Quotation():
                return Markup("<blockquote>{}</blockquote>").format(self._nodes(node.body))
            case ItemList():
                item = Markup('<li><span class="marker">{}</span><div>{}</div></li>')
                items = (item.format(self._line(each.marker) or "•", self._nodes(each.body)) for each in node.items)
                return Markup('<ul class="listing">{}</ul>').format(Markup("").join(items))
            case Grid():
                rows = (Markup("").join(Markup("<td>{}</td>").format(self._line(c)) for c in row) for row in node.rows)
                body = Markup("").join(Markup("<tr>{}</tr>").format(row) for row in rows)
                return Markup('<div class="wide"><table>{}</table></div>').format(body)

    def _line(self, spans: Line) -> Markup:
        return Markup("").join(map(self._span, spans))

    def _span(self, span: Span) -> Markup:
        content = span.content
        if isinstance(content, Formula):
            html = Markup('<span class="math" data-source="{}">{}</span>').format(content.source, content.tex)
        elif content.kind == "words":
            html = self._linked(escape(content.text))
        else:
            html = Markup("<br>" if content.kind == "break" else "<code>{}</code>").format(content.text)
        html = Markup("<em>{}</em>").format(html) if span.italic else html
        return Markup("<strong>{}</strong>").format(html) if span.bold else html

    def _linked(self, words: Markup) -> Markup:
        if not self._claims_at:
            return words
        link = Markup('<a href="{0}{1}">{1}</a>')
        return Markup(_HANDLE.sub(lambda found: link.format(self._claims_at, found[0]), words))


def _is_heading(spans: Line) -> bool:
    length = sum(len(span.content.tex if isinstance(span.content, Formula) else span.content.text) for span in spans)
    return all(span.bold for span in spans) and length <= _LONGEST_HEADING
