"""How mathematicians say that something is open. Every pattern looks a bounded way ahead."""

import re

EXERCISE = "exercise"  # set apart like a problem, so that its questions are not taken for open ones
_KINDS = {
    EXERCISE: r"exerci[sc]e|homework|übung|ejercicio",
    "conjecture": r"conjecture|conjetura|congettura|conjectura|vermutung|гипотеза|speculation|guess|prediction",
    "question": r"question|frage\b|pregunta|domanda|вопрос|query",
    "problem": r"probl[eè]m|проблема|challenge|\bopen\b|research direction",
}
_SHORT_NAMES = {
    EXERCISE: r"exer|exerc|exo|xca",
    "conjecture": r"conj?|conje|conjec|cnj|cj",
    "question": r"q|qu|que|ques|quest|qn|qst|qstn|oq",
    "problem": r"prob|prb|pb|pbm|op",
}
_NOT_OPEN = re.compile(r"(?i)theorem|lemma|proposition|corollary|proof|solution|answer|definition")

LEAD = (
    r"(?i:(?:(?:open|main|research|unsolved|further)\s)?(?:conjecture|question|problem|challenge)|open\sissue"
    r"|vermutung|problème|exercise)"
)
OPEN_SECTION = re.compile(
    r"(?i)\b(?:open|unsolved|unresolved|further|future|remaining|outstanding)\b.{0,20}?"
    r"\b(?:problem|question|direction|issue|research|work|challenge)|\b(?:questions|conjectures)\b"
    r"|^[\d. ]*+(?:some |related )?problems$|\band problems\b|\boutlook\b"
)
CLOSING_SECTION = re.compile(r"(?i)\b(?:conclu|discussion|summary(?! of)|final remarks|perspectives)")
NAMES_PROBLEMS = re.compile(r"(?i)problem|question|conjecture")
NOT_THE_PAPER = re.compile(r"(?i)^[\d. ]*+(?:references|bibliography|acknowledge?ments?)\b|checklist")

_ADVERB = r"(?:(?:\w+ly|also|still|even|yet|thus|now|further|therefore|however|then|very|quite|wide|far from) ){0,2}"
_WH = r"(?:whether|if|how|what|which|when|why)"
_CONJECTURE = re.compile(
    rf"\b(?:we|i|they|he|she|one|authors?|to|and|may|might|would|who) {_ADVERB}(?:conjecture|speculate|suspect)\b"
    r"|\bconjectur(?:ed|al|ally|ing)\b|\bconjectures? (?:that|would|states?|says|asserts|predicts|asks|claims)\b"
    r"|\bconjecture (?:is|was)(?::| (?:that|the following|as follows|asking|still|known|due)\b)"
    r"|\b(?:following|our|open|famous|well-known|standing|natural) (?:\w+ )?conjecture\b(?! \d)"
    r"|\ba (?:\w+ )?conjecture (?:of|by|due to)\b"
    rf"|\b(?:we|i) {_ADVERB}(?:do )?(?:believe|expect|guess|hypothesi[sz]e)\b.{{0,200}}?"
    r"\b(?:true|false|holds?|tight|optimal|sharp|improved|extend\w*|generali[sz]\w+|necessary|removed|prove|proof"
    r"|bounds?|answer|exists?|for (?:all|every|any))\b"
    rf"|\b(?:is|are) {_ADVERB}(?:believed|suspected) (?:to|that)\b|\bseems {_ADVERB}(?:plausible|likely) that\b"
    rf"|\b(?:(?:numerical|computational|computer) evidence|computations) {_ADVERB}(?:suggests?|indicates?) that\b"
)
_PROBLEM = re.compile(
    r"(?<!this )(?<!our )\b(?:open|unsolved|unresolved|unanswered|outstanding) (?:\w+ )?"
    r"(?:problem|question|issue|challenge|direction)(?! \d)|\b(?:this|our) open (?:problem|question) is\b"
    rf"|\b(?:remains?|remained|stays?|left|leaves?|leaving|still) {_ADVERB}(?:an? )?"
    r"(?:open|unknown|unsolved|unresolved|unanswered|unproved|unproven|unsettled|elusive|unclear|mystery)\b"
    r"(?! (?:sets?|subsets?|in|under|balls?)\b(?! (?:general|the|this)))"
    rf"|\b(?:open|unknown|unclear|not {_ADVERB}(?:known|clear|obvious(?! how)))"
    rf"(?: to (?:us|me|the authors?))?,? {_WH}\b"
    rf"|\b(?:whether|question|problem|case|conjecture)\b.{{0,250}}?\b(?:is|are) {_ADVERB}(?:open|unknown|not known)"
    r"(?:[.,;]| (?:for|even|in general)\b)|\b(?:wide|widely|currently|completely) (?:open|unknown)\b"
    rf"|\b(?:we|i) {_ADVERB}(?:do not|don't|did not) {_ADVERB}(?:know|have a (?:proof|counterexample))\b"
    rf"|\b(?:we|i) (?:are|am|were|was|have been|have not been) {_ADVERB}(?:unable|not able|able(?<=not been able)) to "
    r"(?:prove|show|find|determine|decide|settle|resolve|construct|rule|establish|extend)\b"
    r"|\b(?:we|i) (?:could not|know of no|are not aware of (?:any|an?) (?:example|proof|counterexample))"
    r"(?:(?<=could not) (?:prove|show|determine|decide|settle)|(?<!could not))\b"
    r"|\b(?:leave|leaves|left|leaving) .{0,200}?"
    r"\b(?:open(?![ -](?:set|interval|ball|subset|neighbo))|(?:for|to|as) (?:a )?(?:future|further))\b"
    rf"|\b(?:would|might|could|will|may) {_ADVERB}be {_ADVERB}(?:of (?!independent)(?:\w+ )?interest|interesting"
    r"|nice|desirable|worthwhile|intriguing)\b|\b(?:is|remains) (?:an? )?(?:interesting|intriguing|challenging) "
    r"(?:problem|task|to (?:know|determine|find|study|investigate|understand|characteri[sz]e))\b"
    r"|\bremains to be (?:seen|determined|understood|found|explored)\b|\b(?:yet to be|not yet been) (?:prove|found|det)"
    r"|\bno (?:\w+ ){1,4}(?:is|are) (?:currently |yet )?known\b|\b(?:we|i) (?:pose|propose) the (?:\w+ )?problem\b"
    r"|\bno (?:\w+ )?(?:(?:counter)?example|proof|construction|algorithm|bound|formula)s? "
    r"[^,;]{0,120}?(?:is|are) known\b"
    rf"|\b(?:has|have) {_ADVERB}(?:not|never) {_ADVERB}been (?:settled|resolved|solved|answered|decided|prove[dn])\b"
    r"|\b(?:we|i) (?:have no|lack an?|cannot (?:give|find) an?) (?:\w+ )?(?:proof|counterexample)\b"
    r"|\b(?:direction|avenue|topic|problem|subject)s? (?:for|of) (?:future|further) (?:work|research|study)\b"
)
_QUESTION = re.compile(
    rf"\b(?:we|i|one|they|he|she|to|may|might|can|could|also) {_ADVERB}(?:ask|wonder)s?(?: {_WH}\b|:| the following)"
    rf"|\basked (?:[^ ]+ ){{0,4}}(?:{_WH}|for|about)\b|\basks {_WH}\b|\bquestion (?:is|remains|arises|of|as to) {_WH}\b"
    r"|\b(?:natural|interesting|intriguing|obvious|tantali[sz]ing|further|following) (?:\w+ )?questions?\b"
    r"|\b(?:raises?|raised|poses?|posed|begs) (?:the|a|this) (?:\w+ )?(?:question|problem)\b"
    r"|\b(?:would like|like) to know\b"
)
# "??" and "[?]" are references that TeX did not find, and a lone "?" is a glyph that a PDF does not name.
_ASKS = re.compile(r"(?:(?<![?\[^_ ])|(?<=[a-z$)] ))\?(?![`\w=?])")
# In a section on open problems or at the close of a paper, milder words are enough.
_WISH = re.compile(
    r"\b(?:whether|unclear|unknown|(?:we|i) (?:believe|expect) that|conjecture|(?:is|are) open|challenge is"
    r"|(?:interesting|challenging) (?:to|problem|question|direction|task))\b"
)
# These speak of a problem without posing it: it is solved here, was open once, or is stated elsewhere.
_MENTION = re.compile(
    r"\b(?:(?:dis)?prov(?:e[sd]?|ing)|(?:re)?solv(?:e[sd]?|ing)|settl(?:e[sd]?|ing)|answer(?:s|ed|ing)?|refut(?:es?|ing)"
    r"|confirm(?:s|ing)?|(?:proof|resolution|solution) (?:of|to)|counterexample to) (?:an?|the|this) (?!following)"
    r"(?:[\w-]+ ){0,3}?(?:conjecture|question|problem)\b(?: (?:of|by|due to)\b)?"
    r"|\b(?:was|had been) an? (?:[\w-]+ ){0,2}open (?:problem|question)\b(?! (?:whether|if)\b)"
    r"|\b(?:this|that) open (?:problem|question)\b(?! is\b)"
)
_RHETORICAL = re.compile(r"\W*+(?:(?:but|so|and|then),? )?(?:why (?:should|would|bother|do we)|(?:how|what) do we)\b")
# An answer for some cases, or one that is not known, leaves the question standing.
ANSWERS = re.compile(
    r"(?is)\W{0,5}(?:yes\b|no[,.:!]|because\b|of course\b|it turns out\b"
    r"|the (?:short )?(?:answer|reason) (?:is|lies|turns)\b"
    r"|(?:in this \w+,? )?we (?:will )?(?:answer|explain)\b)"
    r"(?!.*\b(?:for|when|if|cases?|partial\w*|known|unknown|open|unclear|likely|probably|believed|expected)\b)"
)
_TASK = re.compile(
    r"^\W*+(?:find|determine|prove|show|characteri[sz]e|classify|improve|extend|give|decide|construct)\b"
)
INTRODUCES = re.compile(r"(?i):\W{0,5}$|\b(?:following|as follows|below)\b")
EXPLAINS = re.compile(
    r"(?i)\W{0,5}(?:namely|that is|in other words|(?:more )?(?:precisely|specifically|formally)|in particular|if so)\b"
)
REFERS_BACK = re.compile(r"(?i)^(?:\S++\s++){0,8}?(?:this|these|such|it(?!\s++(?:is|would|remains)\b)|the same)\b")


def kind_of_title(title: str) -> str | None:
    """What an environment or a heading with this title states, if it is something open."""
    title = title.lower()
    if _NOT_OPEN.search(title):
        return None
    return next((kind for kind, words in _KINDS.items() if re.search(words, title)), None)


def kind_of_name(name: str) -> str | None:
    """For an environment whose title is in a class that is not at hand."""
    name = name.lower().rstrip("*")
    short = (kind for kind, names in _SHORT_NAMES.items() if re.fullmatch(rf"(?:open|my)?(?:{names})", name))
    return next(short, None) or kind_of_title(name)


def kind_of_sentence(sentence: str, *, expected: bool) -> str | None:
    """`expected`: it stands where authors say what is left to do."""
    words = re.sub(r"\\(?:emph|text[a-z]{2}|em|it|bf)\b|[{}*]", "", sentence.lower()).replace("~", " ")
    words = " ".join(words.replace("\u2019", "'").split())
    if _ASKS.search(words) and len(words.split()) > 3:
        return None if _RHETORICAL.match(words) else "question"
    is_task, words = _TASK.match(words), _MENTION.sub("it", words)
    for kind, pattern in (("conjecture", _CONJECTURE), ("problem", _PROBLEM), ("question", _QUESTION)):
        if pattern.search(words):
            return kind
    return "problem" if expected and (_WISH.search(words) or is_task) else None
