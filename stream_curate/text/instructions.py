"""Whether one sentence only says how to answer.

Instructions are worded in endless ways, but from few words: those for answering, reasoning and layout. So a sentence is
judged by its share of other words, and one that holds mathematics or asks for something is always the problem's own.
"""

import re
from enum import Enum
from functools import lru_cache


class Kind(Enum):
    OWN = "may give or ask something"
    ASIDE = "says little, and goes only in the company of an instruction"
    INSTRUCTION = "only says how to answer"


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))


_WORD = re.compile(r"[a-z]+|[^\W\d_]")  # Each character of a script without spaces counts as a word.

# The words that make a sentence one about answering, and those that can stand beside them.
_TOPICS = _words(
    """answer answers answering response respond reply reasoning reason think thinking thought work working steps
    problem question task assistant solution carefully concise brief briefly 答推思题"""
)
_PLAIN = _TOPICS | _words(
    """a an the this that these it its s ll re ve t i me my we us our you your yourself is are be been being am will
    would should must shall can may might need needs do does don not no never always and or but then so also too only
    just of to in into inside within on at by with without for from as after before between around through about using
    use uses via up out down if when once where while here there below above following follows follow given next first
    last finally final end ending ends start begin beginning now please kindly let lets make sure ensure remember note
    keep try take have has get got go put place write writing written give provide provides provided providing output
    return present state report show showing display print include enclose enclosed enclosing wrap wrapped surround mark
    format formatted formatting form conclude concluding finish finished done close submit box boxed tag tags latex
    markdown line lines own separate new single quotes exactly exact way manner process chain step result results
    math maths mathematics mathematical word competition olympiad questions problems solutions solver solves solving
    solved expert helpful honest harmless care careful clear clearly concisely detail detailed thorough thoroughly
    rigorous rigorously logical logically systematically efficiently accurate accurately precise correct correctly
    full short best good luck thanks thank help read check verify double break approach arrive reach reached complete
    deep breath time mind internal monologue user asks thinks conversation chat ai model tutor teacher mathematician
    completes skilled instruction instructions describes request appropriately paired input further context respectively
    e g example like such therefore thus nothing else anything any all each every other extra additional text directly
    very 请你您我们让的地得是在于中里内把将并且和与及后然再先最终案解回作问目数学下面列以这
    道个此该一步逐骤分理考析过程详细仔认真出给写输放置入到用使通来进行格式框标签包裹括
    起结果注明示展呈现按照如需要必须务确保记住名位助手专家有帮只直接不清晰简洁单独上为决"""
)
_PLACING = _words("put place write give return output wrap enclose end finish final result step use you 放写输步你")
# These can say what form an answer has, so they are harmless only beside a sure sign of an instruction.
_FORMS = _words("number numerical numeric integer value expression letter option choice explain explanation justify")
_KNOWN = _PLAIN | _FORMS
_ASKING = _words(
    """find compute calculate determine evaluate simplify solve prove express convert count list name what which how who
    why many much fraction fractions decimal decimals radical simplest simplified nearest round rounded units degrees
    percent percentage terms sum product difference modulo remainder digits base interval pair comma commas order
    求算证几少哪何化值留精约"""
)
# "Solve the following problem" and "find the answer" name no thing to find.
_EMPTY_ASKING = re.compile(
    r"\b(?:solve|find|compute|calculate|determine) (?:(?:[a-z'-]+ ){0,5}?(?:problems?|questions?|task)\b"
    r"|(?:the|your) (?:[a-z]+ )?answer\b)|\bsolve (?:it\b|this (?=step))"
    r"|求解(?=[下以这此该].{0,5}题)"
)
_NO_ASKING = re.compile(r"\bin order to\b|, which\b")
_OBJECTS = _TOPICS | _words("problems questions step it")
# "There are \boxed{} ways" asks, whereas "the final answer is \boxed{}" shows a form.
_BLANK = re.compile(r"(?:\b(?:is|are|equals|has|have|was|were)|[是为有于]):? +box\b")
_NAMES_THE_ANSWER = re.compile(r"(?:(?!\bbox\b).)*(?:answer|result|答案)")
# A place for the answer, or an example of one: \boxed{}, <answer>, $Answer, "e.g. \boxed{7}".
_PLACE = re.compile(
    r"(?i:e\.g\.|for example|for instance|such as|like|例如)[,:，： ]*\$?"
    r"(?:\\boxed\{[^{}]{1,20}\}\$?|<answer>[^<]{1,40}</answer>|#### ?\d+)"
    r"|(?:\$|\\[(\[] ?)?(?:\\+b|\x08)oxed(?: ?\{+(?:[ .…]*|\\[cl]?dots|[XN]|[^\d{}]{0,20}(?:\\text\{)?[^\d{}]{0,20}"
    r"(?i:answer|result|number|solution|value|letter|答案|结果)[^\d{}]{0,20})\}+|(?! ?\{))(?:\$| ?\\[)\]])?"
    r"|</?(?:think|thinking|reasoning|answer|solution)>|[$<\[{](?i:(?:your |final )*(?:answer|number|letter))\b[>\]}]?"
    r"|\bANSWER\b|[\"'`“](?:Final )?(?:Answer|答案)[:：]|[\"'`“](?i:the (?:final )?answer is)|####"
)
PLACE_HINT = re.compile("oxed|nswer|NSWER|答案|####|<|umber[>}\\]]|etter[>}\\]]|LETTER")  # Far quicker to look for.
_SURE_SIGN = re.compile(
    r"step.by.step|^(?:you are|you're|act as) an? .{0,50}(?:assistant|expert|mathematician|tutor|solver|model)"
    r"|逐步|一步一?步|分步|^你是.{0,20}(?:助手|专家)"
)
_REQUESTS = ("Can you ", "Could you ")  # These put an instruction as a question.
_MATHEMATICS = re.compile(r"[\d?？=+^$\\]|__")
_EXPLAINING = re.compile(r"(?:please )?explain (?:your|each|every) (?:reasoning|thinking|work|steps?)\b[a-z ]*\.?")
_ANSWER_FORM = re.compile(r"\b(?:answer|result)s? (?:in|as|to) (?:an? |the )?([a-z]+)")

# The share of unknown words that a sentence can have beside a sure sign, and as an aside.
_UNKNOWN_BESIDE_SIGN = 0.4
_UNKNOWN_IN_ASIDE = 0.3


def ends_as_a_problem(text: str) -> bool:
    """A quick test that settles most sentences: the last word is a strange one, and there is no sign of an instruction.

    What passes it as a longer text passes it as that text's last sentence too.
    """
    word = text[text.rfind(" ") + 1 :].rstrip(".:")
    if not (word.isalpha() and word.isascii()) or word.lower() in _KNOWN:
        return False
    return not (PLACE_HINT.search(text) or "tep" in text or "ou are" in text)


def kind_of(sentence: str) -> Kind:
    return Kind.OWN if ends_as_a_problem(sentence) else _kind_by_words(sentence)


@lru_cache(maxsize=256)
def _kind_by_words(sentence: str) -> Kind:
    words, places = _PLACE.subn(" box ", sentence) if PLACE_HINT.search(sentence) else (sentence, 0)
    if _MATHEMATICS.search(words.rstrip().removesuffix("?") if words.startswith(_REQUESTS) else words):
        return Kind.OWN
    lowered = words.strip().lower()
    found = _WORD.findall(lowered)
    if not _ASKING.isdisjoint(found) and (places or not _OBJECTS.isdisjoint(found)):
        found = _WORD.findall(_EMPTY_ASKING.sub(" answer it ", _NO_ASKING.sub(" ", lowered)))
    if not found or not _ASKING.isdisjoint(found) or "number of" in lowered:
        return Kind.OWN
    if places and _BLANK.search(lowered) and not _NAMES_THE_ANSWER.match(lowered):
        return Kind.OWN
    unknown = [word for word in found if word not in _KNOWN]
    share = len(unknown) / len(found)
    # The second test is for "Give your answer in metres".
    if share > _UNKNOWN_BESIDE_SIGN or any(form in unknown for form in _ANSWER_FORM.findall(lowered)):
        return Kind.OWN
    if places or _SURE_SIGN.search(lowered):
        if not any(word in _TOPICS or word in _PLACING for word in found) and share:
            return Kind.OWN
        if len(found) == places and "<" not in sentence:
            return Kind.ASIDE  # A box alone can be a blank to fill in.
        return Kind.INSTRUCTION
    is_formless = _FORMS.isdisjoint(found) or _EXPLAINING.fullmatch(lowered)
    if not unknown and is_formless and len(found) > 1 and not _TOPICS.isdisjoint(found):
        return Kind.INSTRUCTION
    return Kind.ASIDE if share <= _UNKNOWN_IN_ASIDE else Kind.OWN
