r"""One text from a TeX tree: each part pasted in where TeX would read it, and nothing that TeX would skip."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lakatos import textfiles
from lakatos.errors import LakatosError
from lakatos.tex.files import Ambiguous, Illegible, NoSuchFile, NotAtHand
from lakatos.tex.macro_state import SEARCH_PATH
from lakatos.tex.places import Traced
from lakatos.tex.scanner import BEGIN_DOCUMENT, COMMAND, END_DOCUMENT, Source
from lakatos.tex.walk import Handlers, InputContext, Pasted, Use, Walk, uncommented

MOST_INPUTS = 500
DEEPEST_INPUT = 20
_LONGEST_LISTING = 100_000

_SUBFILES = ("\\subfile", "\\subfileinclude", "\\includestandalone")
_INPUTS = ("\\input", "\\include", "\\@@input", "\\loadglsentries", *_SUBFILES)
_IMPORTS = ("\\import", "\\subimport", "\\inputfrom", "\\subinputfrom", "\\includefrom", "\\subincludefrom")
_IF_THERE = ("\\InputIfFileExists", "\\IfFileExists", "\\@input")
_LISTINGS = ("\\lstinputlisting", "\\verbatiminput", "\\VerbatimInput", "\\inputminted")
_PIECES = ("\\ExecuteMetaData", "\\CatchFileDef")
_PACKAGES = ("\\usepackage", "\\RequirePackage", "\\RequirePackageWithOptions")
_CLASSES = ("\\documentclass", "\\documentstyle", "\\LoadClass", "\\LoadClassWithOptions")

_BARE_NAME = re.compile(r'[ \t]*+\n?[ \t]*+("[^"\n]++"|(?:[\w./+-]|\\(?!relax|end|input|par\b)[A-Za-z@]++)++)')
_EXPAND_AFTER = re.compile(r"(?:\s*+\\expandafter\b)*+\*?")
_COMES_WITH_TEX = re.compile(
    r"(?i)(?:glyphtounicode|xy(?:pic|v2|all)?|epsfx?|psfig|ams(?:sym|tex|ppt)|mssymb|(?:pre|post)?pictex|harvmac"
    r"|miniltx|eplain|cyracc|binhex|insbox|random|colordvi|tikz|pgf|pstricks|pdfcolor|supp-pdf|ifpdf|texdraw)"
    r"(?:\.tex)?|[^/]*\.(?:def|sty|clo|cfg|fd|ldf|code\.tex)"
)
_MADE_BY_TEX = (".aux", ".toc", ".ind", ".gls", ".nls", ".lof", ".lot", ".out", ".ent")
_NO_FILE = InputContext("", ())


class Tree(Walk):
    """Reads the files of one document, none of them from outside `root`."""

    def __init__(self, root: Path | None, limit: int = textfiles.DOCUMENT_LIMIT, most_inputs: int = MOST_INPUTS):
        reading = (*_INPUTS, *_IMPORTS, "\\InputIfFileExists", "\\@input", *_LISTINGS, *_PIECES)
        handlers: Handlers = {
            (*_INPUTS, *_IMPORTS): self._input,
            _IF_THERE: self._if_there,
            _LISTINGS: self._listing,
            _PIECES: self._piece,
            ("\\file",): self._expl3_input,
            (*_PACKAGES, *_CLASSES): self._load_styles,
        }
        super().__init__(root, limit, most_inputs, reading, handlers)
        self._sought: set[str] = set()  # packages and classes

    def find(self, name: str, suffix: str = "", context: InputContext = _NO_FILE) -> Path:
        """`name` may be built from macros."""
        listed = [each for path in (SEARCH_PATH, "\\Ginput@path") for each in self.meanings.folders(path)]
        added = [start / each for each in listed[:100] for start in (*context.imported[:1], *self._home[:1])]
        folders = [*context.imported, *self._home, *added, *(file.parent for file in context.chain[-1:])]
        found: dict[Path, None] = {}
        reasons = []
        for each in self.meanings.file_names(name):
            try:
                found[self.files.find(each, suffix, folders)] = None
            except NotAtHand as reason:
                reasons.append(reason)
        if not found:
            raise reasons[0]
        if len(found) > 1 or reasons:
            raise Ambiguous(list(found))
        return next(iter(found))

    def _input(self, use: Use) -> Pasted:
        source, context = use.source, use.context
        skipped = _EXPAND_AFTER.match(source.code, use.end)
        position = skipped.end() if skipped else use.end
        folder = None
        if use.command in _IMPORTS:
            folder, position = source.name(position)
        name, position = source.name(position)
        if name is None and (bare := _BARE_NAME.match(source.code, position)):
            name = self._bare_name(bare[1])
            position = bare.start(1) + len(name)
        if name is None or (use.command in _IMPORTS and folder is None):
            return None
        plain, *others = self.meanings.file_names(name)
        is_listed = self._only is None or any(each.removesuffix(".tex") in self._only for each in (plain, *others))
        if use.command == "\\include" and not is_listed:
            self.warnings.append(f"{use.shown(position)}, which \\includeonly leaves out.")
            return Traced("", ()), position
        if folder is not None and self._home:
            starts = (*context.imported[:1], self._home[0], *(file.parent for file in context.chain[-1:]))
            ordered = starts if use.command.startswith("\\sub") else (self._home[0], *starts)
            named = self.meanings.file_names(folder)
            if len(named) > 1:
                self.missing.append(f"{use.shown(position)}, {Ambiguous([])}")
            folders = [start / named[0] for start in ordered]
            there = next((each for each in folders if self._holds(each, plain)), folders[0])
            context = replace(context, imported=(there, *context.imported))
        self._count(1, 0)
        try:
            return self._paste_any(name, use, position, context), position
        except NotAtHand as reason:
            is_texs_own = _COMES_WITH_TEX.fullmatch(plain) or plain.endswith(_MADE_BY_TEX)
            if not (is_texs_own and isinstance(reason, NoSuchFile)):
                self.missing.append(f"{use.shown(position)}, {reason}")
            return Traced("", ()), position

    def _paste_any(self, name: str, use: Use, end: int, context: InputContext) -> Traced:
        """Each file that the name may stand for."""
        try:
            paths = [self.find(name, ".tex", context)]
        except Ambiguous as doubt:
            paths = doubt.paths
            self.warnings.append(f"{use.shown(end)}, {doubt} Read: {', '.join(map(self.files.shown, paths))}.")
        if len(paths) == 1:
            return self._paste(paths[0], context, use.command in _SUBFILES)
        self._count(len(paths) - 1, 0)
        parts = []
        for path in paths:
            self.meanings.enter(may_be_skipped=True)
            try:
                parts += [self._paste(path, context, use.command in _SUBFILES), use.standing_for("\n")]
            finally:
                self.meanings.leave()
        return Traced.joined(parts)

    def _expl3_input(self, use: Use) -> Pasted:
        is_input = use.source.code.startswith(rest := "_input:n", use.end)
        return self._input(replace(use, end=use.end + len(rest))) if is_input else None

    def _bare_name(self, text: str) -> str:
        """Without braces, a name ends at the first command that gives no letters."""
        for found in COMMAND.finditer(text, 1):
            if not re.fullmatch(r"[\w./+-]*+|\\the\w*+", self.meanings.file_names(found[0])[0]):
                return text[: found.start()]
        return text

    def _holds(self, folder: Path, name: str) -> bool:
        try:
            return bool(self.files.find(name, ".tex", [folder]))
        except NotAtHand:
            return False

    def _read(self, path: Path, limit: int) -> str:
        text = self.files.read(path, limit)
        self._count(0, len(text))
        self.pasted.add(path)
        return text

    def _paste(self, path: Path, context: InputContext, is_subfile: bool = False) -> Traced:
        if path in context.chain:
            raise NotAtHand("which is a file that reads it in, or itself.")
        if len(context.chain) > DEEPEST_INPUT:
            raise LakatosError(f"The document nests its inputs more than {DEEPEST_INPUT} deep.")
        imported = (path.parent, *context.imported) if is_subfile else context.imported
        context = InputContext(self.files.shown(path), (*context.chain, path), imported)
        text = self._read(path, self._limit)
        if "{document}" not in text or not (self.has_begun or is_subfile):
            return self._visible(text, context).stripped()
        # A part that can also be typeset alone: of its preamble only the macros count.
        traced = uncommented(text, context.name)
        code = Source(traced.text).code
        if not ((begin := BEGIN_DOCUMENT.search(code)) and END_DOCUMENT.search(code)):
            return self._walk(traced, context).stripped()
        self.styles = {path: traced.text[: begin.start()]} | self.styles
        body = self._walk(traced.cut(begin.end(), len(code)), context)
        self._has_ended = False
        return body.stripped()

    def _if_there(self, use: Use) -> Pasted:
        name, end = use.source.name(use.end)
        then, end = use.source.argument(end) if use.command != "\\@input" else ("", end)
        otherwise, end = use.source.argument(end) if use.command != "\\@input" else ("", end)
        if name is None or then is None or otherwise is None:
            return None
        only_asks = use.command == "\\IfFileExists"
        if only_asks and not self.meanings.reads(then + otherwise):
            return None  # it may ask about a package that comes with TeX
        try:
            path = self.find(name, ".tex", use.context)
            self._count(1, 0)
            first = self._expand(use, then)
            return first if only_asks else Traced.joined([first, self._paste(path, use.context)]), end
        except NotAtHand as reason:
            said = f"{use.shown(use.source.name(use.end)[1])}, {reason}"
            if not _COMES_WITH_TEX.fullmatch(name) and use.command != "\\@input":
                (self.warnings if isinstance(reason, NoSuchFile) else self.missing).append(said)
            return self._expand(use, otherwise), end

    def _listing(self, use: Use) -> Pasted:
        name, end = use.source.name(use.end + use.source.code.startswith("*", use.end))
        if use.command == "\\inputminted":
            name, end = use.source.name(end)
        if name is None:
            return None
        self._count(1, 0)
        try:
            path = self.find(name, "", use.context)
            text = self._read(path, _LONGEST_LISTING)
        except NotAtHand as reason:
            (self.warnings if isinstance(reason, Illegible) else self.missing).append(f"{use.shown(end)}, {reason}")
            return None
        shown = Traced.of(text.replace("\\end{verbatim}", "\\end {verbatim}").rstrip(), self.files.shown(path))
        return Traced.joined(
            [use.standing_for("\\begin{verbatim}\n"), shown, use.standing_for("\n\\end{verbatim}")]
        ), end

    def _piece(self, use: Use) -> Pasted:
        """A tagged stretch of a file, or a whole one as a macro's body."""
        is_tagged = use.command == "\\ExecuteMetaData"
        first, end = use.source.group(use.end, "[") if is_tagged else use.source.argument(use.end)
        second, end = use.source.name(end)
        if first is None or second is None:
            return None
        end = end if is_tagged else use.source.name(end)[1]
        self._count(1, 0)
        try:
            text = self._read(self.find(first if is_tagged else second, ".tex", use.context), self._limit)
            if is_tagged and f"%<*{second}>" not in text:
                raise NotAtHand("and that file has no such tag.")
        except NotAtHand as reason:
            self.missing.append(f"{use.shown(end)}, {reason}")
            return Traced("", ()), end
        text = text.partition(f"%<*{second}>")[2].partition(f"%</{second}>")[0] if is_tagged else text
        text = uncommented(text, "").text.strip()
        return self._expand(use, text if is_tagged else f"\\def{first}{{{text}}}"), end

    def _load_styles(self, use: Use) -> Pasted:
        names, end = use.source.name(use.end)
        if names == "subfiles" and use.command == "\\documentclass" and len(use.context.chain) == 1:
            return self._main_preamble(use, end)
        suffix = ".sty" if use.command in _PACKAGES else ".cls"
        for name in (each.strip().removesuffix(suffix) + suffix for each in (names or "").split(",")):
            if name in self._sought or len(self._sought) >= self._most_inputs * 2:
                continue
            self._sought.add(name)
            try:
                path = self.find(name, "", use.context)
            except NotAtHand as reason:
                if "/" in name and self._home:  # any other may come with TeX
                    self.missing.append(f"{use.shown(end)}, {reason}")
                continue
            self._load_style(path, use.context)
        return None

    def _main_preamble(self, use: Use, end: int) -> Pasted:
        """A subfile that is read alone has the macros of its main file."""
        try:
            self._load_style(self.find(use.source.group(use.end, "[")[0] or "", ".tex", use.context), use.context)
        except NotAtHand as reason:
            self.missing.append(f"{use.shown(end)}, {reason}")
        return None

    def _load_style(self, path: Path, context: InputContext) -> None:
        if path in self.styles or len(context.chain) > DEEPEST_INPUT:
            return
        self.styles[path] = ""
        missing, warnings = len(self.missing), len(self.warnings)
        try:
            text = self.files.read(path, self._limit)
        except NotAtHand as reason:
            self.missing.append(f"The document uses {self.files.shown(path)}, {reason}")
            return
        self._count(1, len(text))
        if path.suffix.lower() == ".tex" and (begin := BEGIN_DOCUMENT.search(text)):
            text = text[: begin.start()]
        inner = replace(context, name=self.files.shown(path), chain=(*context.chain, path))
        has_begun, visible = self.has_begun, self._visible(text, inner)
        self.has_begun, self._has_ended = has_begun, False
        # What a package reads in by a bare name may come with TeX.
        self.missing[missing:] = [each for each in self.missing[missing:] if re.search(r"\{[^{}\\/]*+/", each)]
        del self.warnings[warnings:], self.styles[path]
        self.styles[path] = visible.text  # after the packages that it loads


def surveyed(file: Path, root: Path) -> Tree:
    """The tree that begins at this file, as far as it can be read."""
    tree = Tree(root)
    with suppress(LakatosError):
        tree.whole(textfiles.read(file), file.resolve())
    return tree
