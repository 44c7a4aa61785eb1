"""A checker's reply. Its form is read generously, and its verdict strictly.

What speaks against a proof counts wherever it stands and however it is written. The favourable verdict counts only
as a block of its own, with nothing around it that could take it back.
"""

import contextlib
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self, cast, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError

from lakatos.models.tags import InvalidReply, Tagged

_LONGEST_REMARK = 4_000
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:["“]([^"”]*)["”]|'([^']*)'|([^\s"'/>]+))""")
_NOTHING = re.compile(
    r"(?i)\W*(?:(?:none|nothing|n/?a|nil|(?:there (?:are|is) |i (?:have|found) )?no (?:finding|issue|error|gap|risk)s?)"
    r"(?: (?:was |were )?(?:found|identified|noted|to report))?\W*)?"
)
_DECORATION = re.compile(
    r"(?m)^\s*(?:```|~~~)\w*|</?\w+>|^\s*\d+[.)]|[\s*_`#>:;.,!()\[\]|=\"'\u2019\u2013\u2014✅✓✔∎-]"
)
_FENCED = re.compile(r"(?ms)^[ \t]*```.*?^[ \t]*```")
_ALL_CLEAR = re.compile(
    r"(?im)\b(?:(?:i (?:found|have|see)|there (?:are|is|were)) )?no (?:\w+ )?"
    r"(?:(?:error|gap|finding|issue|flaw|problem|mistake|risk|difference)s?(?: or )?)+"
    r"(?: (?:was |were )?(?:found|identified|to report))?(?=\s*(?:[.!]|$))|\b(?:finding|risk)s?\W+none\b"
)
_OFFER = re.compile(
    r"(?i)\b(?:(?:please )?let me know|would you like|if you(?:'d| would)? (?:like|want)|feel free|happy to)\b"
    r"(?:\W+(?:if|you|d|would|like|want|need|have|me|to|a|an|any|anything|else|more|further|detail|details|detailed|on|"
    r"of|the|this|or|part|step|questions|help|ask|expand|elaborate|explain|explanation|clarify|clarification)\b)*\??"
)
# What may stand around a favourable verdict. It has no word that could deny or qualify one.
_COURTESIES = (
    "a above after all an analysis and answer are as assessment audit audited below blocks careful carefully certainly "
    "checked checks comparison complete completed conclusion correct course done each end every final findings follows "
    "following for format full have helps here holds hope i in is it its judgement judgment justified ll m my now of "
    "ok okay on overall passes proof reply report requested response result review reviewed risks s so sound step "
    "steps summary sure thank thanks that the therefore this thus valid ve verified you your"
)
_COURTESY = frozenset(_COURTESIES.split())
_TAKEN_BACK = re.compile(
    r"(?i)\b(?:fail\w*|false|wrong|incorrect|invalid|flaw\w*|gaps?|errors?|mistaken?|retract\w*|withdr[ae]w\w*|correction"
    r"|counter-?example|unjustified|circular|disregard|scratch that|take (?:it|that|this) back|reject\w*"
    r"|wait|oops|hold on|on reflection|on second thoughts?|changed? my mind|holes?|unprove[dn]|unsupported|missing"
    r"|incomplete|needs? a new|only (?:covers|treats|holds|works)"
    r"|(?:not|n['\u2019]t|cannot) (?:\w+ )?(?:hold|follow|pass|work|stand|prove\w*|justif\w*|correct|valid|true))\b"
)
# "I could not find any errors" takes nothing back. It is no courtesy either, so it is asked about.
_DENIED = re.compile(
    r"(?i)(?:\b(?:no|not|nothing|none|never|without|nor|free of)|n['\u2019]t)\b"
    r"(?! (?:\w+ )?(?:hold|follow|pass|work|stand|prove|justif|correct|valid|true))"
    r"(?: (?!(?:but|so|since|because|as|and|yet|though|although|except|that|how|why|when|until|before)\b)[\w-]+"
    r"|, (?:error|gap|flaw|mistake)s\b){1,6}"
)
_RECANTED = re.compile(
    r"(?i)\b(?:withdr[ae]w|retract|take back|disregard|ignore)\w* (?:my|the|that|this) (?:\w+ )?(?:verdict|pass)\b"
)
_CONDEMNED = re.compile(
    r"(?i)(?<!if )(?<!whether )\b(?:th(?:e|is) (?:proof|argument)|step \d+) "
    r"(?:fails|is (?:wrong|false|incorrect|invalid|flawed))"
)
_SAYS_NONE = re.compile(
    r"(?i)<(findings?)>\s*(?:none|no [\w ]{0,30}(?:finding|issue|error|gap)s?(?: found)?)\.([^<>]*)</\1>"
)


@dataclass
class _Block:
    tag: str
    attributes: dict[str, str]
    start: int  # of its opening tag
    inside: int
    end: int = -1  # of its body
    after: int = -1  # its closing tag; -1 if there is none
    blocks: list["_Block"] = field(default_factory=list)

    def every(self) -> Iterator["_Block"]:
        for each in self.blocks:
            yield each
            yield from each.every()


class Ruling(Tagged):
    """`DECIDES` names the field of the verdict, and `GRADES` its values from the favourable one down."""

    DECIDES: ClassVar[str] = "verdict"
    GRADES: ClassVar[tuple[str, ...]]
    TAKEN_BACK: ClassVar[str]  # what a favourable verdict becomes if the prose after it goes against it
    EXPLAINS: ClassVar[str] = "report"
    FAULTS: ClassVar[str] = ""  # a list field, any entry of which makes the verdict that too

    @classmethod
    def parse(cls, reply: str, /, **given: str) -> Self:
        reading = _Reading(cls, reply)
        found = reading.fields()
        if (grade := reading.adverse()) is not None:
            found |= reading.against(grade)
        elif mistake := reading.mistake():
            raise InvalidReply(mistake)
        return cls._validated(given | found)

    @classmethod
    def adverse_in(cls, reply: str) -> Self | None:
        """An unfavourable verdict, from a reply that may be cut off or out of form. What it lacks is None."""
        reading = _Reading(cls, reply)
        if (grade := reading.adverse()) is None:
            return None
        found: dict[str, Any] = {name: None for name, each in cls.model_fields.items() if each.is_required()}
        for name, value in (reading.fields() | reading.against(grade)).items():
            with contextlib.suppress(ValidationError):
                found[name] = TypeAdapter(cast(Any, cls.model_fields[name].annotation)).validate_python(value)
        return cast(Self, cls.model_construct(**found))

    @property
    def rank(self) -> int:
        """0 for the favourable verdict."""
        return self.GRADES.index(getattr(self, self.DECIDES))


def _item_of(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is list else annotation


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _word(text: str) -> str:
    return re.sub(r"^[\s*_`\"'✅✓✔❌]+|[\s*_`\"'.!✅✓✔❌]+$", "", text).lower()


def _speaks_against(text: str) -> bool:
    return bool(_TAKEN_BACK.search(_DENIED.sub(" ", text)))


class _Reading:
    def __init__(self, form: type[Ruling], reply: str) -> None:
        self.form = form
        kinds = {name: _item_of(each.annotation) for name, each in form.model_fields.items()}
        self.inner = {
            name: [tag for tag in kind.model_fields if tag != "text"] if _is_model(kind) else []
            for name, kind in kinds.items()
        }
        self.kinds = kinds
        names = "|".join({*kinds, *(tag for tags in self.inner.values() for tag in tags)})
        self._tag = re.compile(rf"(?i)\\?<\s*(/?)\s*({names})(s?)(\s[^<>]*?|/)?\\?>")
        self.text = reply.replace("\r\n", "\n").strip()
        if re.search(rf"(?i)&lt;/?(?:{names})\b", self.text):  # a chat window has escaped it
            self.text = html.unescape(self.text)
        self.text = _SAYS_NONE.sub(lambda said: said[0] if _speaks_against(said[2]) else said[2], self.text)
        self.top = self._tree()

    def _tree(self) -> _Block:
        """A tag that is never closed is text inside another block, and runs to the end outside one."""
        stack = [top := _Block("", {}, 0, 0, len(self.text), len(self.text))]
        for found in self._tag.finditer(self.text):
            tag = (found[2] + found[3]).lower()
            if not found[1]:
                said = {each[0].lower(): "".join(each[1:]) for each in _ATTRIBUTE.findall(found[4] or "")}
                stack[-1].blocks.append(block := _Block(tag, said, found.start(), found.end(), len(self.text)))
                if (found[4] or "").rstrip().endswith("/"):
                    block.end = block.after = found.end()
                elif len(stack) < 50:
                    stack.append(block)
            elif tag in [each.tag for each in stack]:
                while (block := stack.pop()).tag != tag:
                    block.end = found.start()
                block.end, block.after = found.start(), found.end()
        top.blocks = list(self._unwrapped(top.blocks))
        return top

    def _unwrapped(self, blocks: list[_Block]) -> Iterator[_Block]:
        """<risks> around <risk> blocks is no block. Around bare text it is one of them."""
        for block in blocks:
            if block.tag in self.kinds or block.tag[:-1] not in self.kinds:
                yield block
            elif any(each.tag == block.tag[:-1] for each in block.blocks):
                yield from self._unwrapped(block.blocks)
            else:
                block.tag = block.tag[:-1]
                yield block

    def body(self, block: _Block) -> str:
        return self.text[block.inside : block.end].strip()

    def _around(self, block: _Block, blocks: list[_Block], since: int = 0) -> str:
        """The text of a block that is in none of these."""
        at, pieces = max(block.inside, since), []
        for each in (each for each in blocks if each.start >= at):
            pieces.append(self.text[at : each.start])
            at = each.after if each.after >= 0 else each.end
        return "\n".join([*pieces, self.text[at : block.end]]).strip()

    def _of_the_form(self) -> list[_Block]:
        return [each for each in self.top.blocks if each.tag in self.kinds]

    def _entry(self, name: str, block: _Block) -> Any:
        """None for a block that only says that there is nothing to say."""
        kind, body = self.kinds[name], self.body(block)
        if not _is_model(kind):
            return _word(body) if get_origin(kind) is Literal else body
        parts = [each for each in block.blocks if each.tag in self.inner[name]]
        said = {each.tag: self.body(each) for each in reversed(parts)}
        rest, last = self._around(block, parts), "text" if "text" in kind.model_fields else "reason"
        said[last] = "\n".join(filter(None, [said.get(last), rest]))
        if name == self.form.FAULTS and len(parts) > len({each.tag for each in parts}):
            said[last] = body
        entry = {key: value for key, value in block.attributes.items() if key in kind.model_fields} | said
        if "finding" not in entry and all(_NOTHING.fullmatch(each) for each in said.values()):
            return None
        choices = {key: get_args(each.annotation) for key, each in kind.model_fields.items()}
        kept = {key: _word(value) if choices[key] else value for key, value in entry.items()}
        return {key: value for key, value in kept.items() if not choices[key] or value in choices[key]} | {
            last: said[last] or body
        }

    def fields(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for block in self._of_the_form():
            entry = self._entry(block.tag, block)
            if get_origin(self.form.model_fields[block.tag].annotation) is list:
                found.setdefault(block.tag, []).extend([entry] if entry else [])
            else:
                found.setdefault(block.tag, entry)
        return found

    def _faults(self) -> list[Any]:
        """Wherever they stand. A tag that is only mentioned has no end, and is none."""
        name = self.form.FAULTS
        blocks = [e for e in self.top.every() if e.tag in (name, f"{name}s") and (e.after >= 0 or e in self.top.blocks)]
        alone = [each for each in blocks if not any(inner in blocks for inner in each.every())]
        return [entry for each in alone if (entry := self._entry(name, each))]

    def _verdicts(self) -> list[_Block]:
        return [each for each in self.top.blocks if each.tag == self.form.DECIDES]

    def _afterwards(self) -> str:
        """What is said after the first verdict, outside the blocks that come once."""
        verdicts, blocks = self._verdicts(), self._of_the_form()
        once = [e for e in blocks if not self._is_repeated(e, blocks) or e.tag == self.form.DECIDES]
        return self._around(self.top, once, verdicts[0].start) if verdicts else ""

    def _since_the_verdict(self) -> str:
        return "".join(self.text[each.start :] for each in self._verdicts()[:1])

    def _is_repeated(self, block: _Block, blocks: list[_Block]) -> bool:
        first = next(each for each in blocks if each.tag == block.tag)
        is_single = get_origin(self.form.model_fields[block.tag].annotation) is not list
        return is_single and _word(self.body(first)) != _word(self.body(block))

    def adverse(self) -> str | None:
        """The least favourable verdict that the reply gives, if that is not the favourable one."""
        form, grades = self.form, "|".join(self.form.GRADES[1:])
        stated = rf"(?i)\b{form.DECIDES}\b(?:[^\w?]|\b(?:is|to|be|should|must|now|final|actually)\b){{1,12}}({grades})"
        said = {each.lower() for each in re.findall(rf"{stated}(?:s|ed|ure)?\b", self.text)}
        said |= {each.lower() for each in re.findall(rf"(?im)^\W*({grades})(?:s|ed)?\W*$", self._outside())} - {"none"}
        inside = " ".join(self.body(each) for each in self._verdicts() if each.after >= 0)
        is_against = bool(self._faults()) or _speaks_against(inside)
        is_against |= bool(form.FAULTS and not self._verdicts() and _CONDEMNED.search(_DENIED.sub(" ", self.text)))
        if form.GRADES[0] in (_word(self.body(each))[: len(form.GRADES[0])] for each in self._verdicts()):
            afterwards = _DENIED.sub(" ", _ALL_CLEAR.sub(" ", f"{inside}\n{self._afterwards()}"))
            said |= {each.lower() for each in re.findall(rf"(?i)\b({grades})\b", afterwards)} - {"none", "other"}
            is_against |= bool(_TAKEN_BACK.search(afterwards) or _RECANTED.search(self._since_the_verdict()))
        said |= {form.TAKEN_BACK} if is_against else set()
        return max(said, key=form.GRADES.index, default=None)

    def _outside(self) -> str:
        return self._around(self.top, self._of_the_form())

    def against(self, grade: str) -> dict[str, Any]:
        """With all that was said outside the blocks, since the reason may be there."""
        form, remarks = self.form, "\n".join(filter(self._says_something, [self._outside() or self._afterwards()]))
        remarks = self._since_the_verdict() if _RECANTED.search(self._since_the_verdict()) else remarks
        reasons = [self.fields().get(form.EXPLAINS), remarks[-_LONGEST_REMARK:]]
        found = {form.DECIDES: grade, form.EXPLAINS: "\n\n".join(filter(None, reasons)) or "It gave no reason."}
        return found | ({form.FAULTS: self._faults()} if form.FAULTS else {})

    def _says_something(self, text: str) -> bool:
        offered = _OFFER.sub(" ", _ALL_CLEAR.sub(" ", text))
        words = set(_DECORATION.sub(" ", offered).lower().split())
        return bool(words - _COURTESY - {*self.kinds, self.form.GRADES[0]})

    def mistake(self) -> str | None:
        """Why a reply with nothing unfavourable in it is still no clear verdict."""
        blocks = self._of_the_form()
        if unclosed := [each.tag for each in blocks if each.after < 0]:
            return f"a <{unclosed[0]}> block is never closed by </{unclosed[0]}>"
        if repeated := [each.tag for each in blocks if self._is_repeated(each, blocks)]:
            return f"there is more than one <{repeated[0]}> block"
        for fence in _FENCED.finditer(self.text):  # the whole reply may be in one
            if {each.tag for each in blocks if fence.start() < each.start < fence.end()} == {self.form.DECIDES}:
                return f"the <{self.form.DECIDES}> block alone is in a code fence, as if it were only quoted"
        if self._verdicts() and self._says_something(self._outside()):
            return "there is text outside the blocks. Put all that bears on your verdict inside them"
        if _speaks_against(self._since_the_verdict()):
            return f"a block after <{self.form.DECIDES}> seems to go against it. Put <{self.form.DECIDES}> last"
        return None
