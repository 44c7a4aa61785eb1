"""The last look at a note's LaTeX before it is compiled with no sandbox. It does not rely on the reader's vetting."""

import re

from lakatos.export.prose.formulas import COMMANDS, INNER
from lakatos.export.writers import latex
from lakatos.export.writers.characters import TEXT_COMMAND

# None of these, and none of COMMANDS, reads, writes, defines, or changes how TeX reads characters.
_WRITERS_OWN = """allowbreak arraybackslash bottomrule dimexpr endhead ensuremath fit fitmath hphantom item itshape
keepwithnext leavevmode linewidth llap midrule newline nobreak own par phantom proved raggedright relax section shaded
small strut subsection tabcolsep tag textasciicircum textasciigrave textasciitilde textbackslash titleblock toprule"""
_WORDS = COMMANDS | {f"\\{name}" for name in _WRITERS_OWN.split()}
_ENVIRONMENTS = f"{INNER}|items|longtable|quoted|reference|source|statement|summary|tabular"
# A comment could end in the middle of what is read here as one piece, and ^^ spells any character.
_PIECE = re.compile(
    rf"\\(?:begin|end)\{{(?:{_ENVIRONMENTS})\}}|(?P<word>\\[A-Za-z]+)|(?P<unfit>\\?\^\^|%|[^\x00-\x7f])|\\[\x00-\x7f]"
)


def stranger_in(source: str) -> tuple[int, str] | None:
    """The line and the text of the first thing that the writer cannot have meant to write."""
    opening, _, closing = latex.document("\0").partition("\0")
    if not (source.startswith(opening) and source.endswith(closing)):
        return 1, "Another preamble"
    for piece in _PIECE.finditer(source, len(opening), len(source) - len(closing)):
        word = piece["word"]
        if piece["unfit"] or (word and word not in _WORDS and not TEXT_COMMAND.fullmatch(word[1:])):
            return source.count("\n", 0, piece.start()) + 1, piece[0]
    return None
