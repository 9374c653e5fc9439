"""One spelling for the many ways to type a character: Unicode forms, decayed escapes and markup."""

import html
import re
import unicodedata
from functools import lru_cache

_COMMANDS = (
    "≤le ⩽le ≦le ≥ge ⩾ge ≧ge ≠ne ×times ·cdot ⋅cdot ∙cdot ∗cdot ÷div ±pm ∓mp √sqrt ∞infty ∈in ∉notin ∠angle "
    "△triangle ∆triangle →to ⟶to ↦to ⇒implies ∑sum ∏prod ∫int ∪cup ∩cap ⊂subset ⊆subseteq ≡equiv ≈approx ∼sim ≅cong "
    "⊥perp ∥parallel ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ⟨langle ⟩rangle ⋯dots ∘circ °circ ∣mid ∀forall ∃exists ∂partial "
    "∅emptyset •bullet ⊕oplus ⊗otimes ⊙odot ∨vee ∧wedge ∇nabla ħhbar"
)
_PUNCTUATION = dict(zip("−–‐‑‒—―⁄∕‘’′“”«»、【】《》「」", '-------//\'\'\'"""",[]""""', strict=True))
_SYMBOLS = {entry[0]: f"\\{entry[1:]} " for entry in _COMMANDS.split()} | _PUNCTUATION | {"。": ". "}

_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿⁱ]+")
_SUBSCRIPT = re.compile("[₀-₉₊₋ₐ-ₜᵢⱼ]+")
_VULGAR_FRACTION = re.compile("(?=[¼-¾⅐-⅞])")
_NEITHER_ASCII_NOR_HAN = re.compile("[^\x00-\x7f\u4e00-\u9fff]")
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5}|#x[0-9a-f]{2,4});")

# A backslash that was not doubled turns "\frac" into a form feed and "rac". White space also occurs in its own right,
# so it counts as a backslash only before the rest of a known command.
_DECAYED = re.compile(
    r"[\a\x08](?=[a-z])|\f(?=rac|orall|lat|box)|\v(?=ec|ar[a-z]|dots|ert|ee\b)"
    r"|\t(?=imes|ext|heta|anh?(?![a-z])|riangle|frac|binom|(?:o|au)(?![a-z])|ilde|ag\{)"
    r"|\r(?=ight(?:arrow|\b(?! \w))|floor|ceil|angle|ho(?![a-z])|m\b|vert)"
    r"|\n(?=eq(?![a-z])|e [^=]|otin|ot ?[=\\]|abla|ewline)"
)
_ESCAPE_LETTERS = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")

# What follows the backslash in a text that was escaped once too often.
AFTER_DOUBLED = r"[a-z]{3}|(?:le|ge|ne|in|to|pm|pi|ln|mu)\b"
LITERAL_NEWLINE = r"n(?!e|ot|abla|u(?![a-z])|i(?![a-z])|mid|onumber|oindent|olimits|ormal|leq|geq|parallel|subset)"
_LITERAL_NEWLINE = re.compile(rf"(\\\\)|\\{LITERAL_NEWLINE}")
_DOUBLED = re.compile(rf"\\\\(?:{AFTER_DOUBLED}|[A-Z][a-z]{{2}}|[(\[{{$%])")
_SCRIPT_TAG = re.compile(r"<(su[bp])>(.{0,80}?)</\1>", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(?:[biu]|em|strong|var)>", re.IGNORECASE)

_HAN_DIGITS = dict(zip("一二两三四五六七八九", (1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_NUMBER = re.compile(
    "(?<![千万百零])(?:(D)百(?:零(D)|(D)十(D)?)?|(D)?十(D)?)(?!D|[十百万])".replace("D", f"[{''.join(_HAN_DIGITS)}]")
)

# Tags that carry no meaning. "[b]" and "<b>" may also be mathematics, but then both texts lose it alike.
MARKUP = (
    r"\[/?(?:[biu*]|list|hide|url|color|size|quote|center|code|tex|latex|math|font)(?:=[^\]\n]{0,200})?\]"
    r"|</?(?:[biup]|br|em|strong|div|span|li|ul|ol|center|i?math|cmath)(?: ?/| [a-z]+=\"[^<>\n]{0,200}\")?>"
)


def fold(text: str) -> str:
    """Return the text with symbols as LaTeX commands, decayed escapes restored and accents removed."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "</" in text:
        text = _SCRIPT_TAG.sub(lambda tag: ("^{%s}" if tag[1].lower() == "sup" else "_{%s}") % tag[2], text)
        text = _INLINE_TAG.sub("", text)
    if "\\n" in text:
        text = _LITERAL_NEWLINE.sub(lambda found: found[1] or "\n", text)
    if "\\\\" in text and "\\" not in text.replace("\\\\", "") and _DOUBLED.search(text):
        text = text.replace("\\\\", "\\")
    if not text.isascii():
        if "十" in text or "百" in text:
            text = _HAN_NUMBER.sub(_han_number, text)
        # NFKC alone would turn x² into x2 and 1½ into 11/2.
        text = _SUPERSCRIPT.sub(r"^{\g<0>}", text)
        text = _SUBSCRIPT.sub(r"_{\g<0>}", text)
        text = _VULGAR_FRACTION.sub(" ", text).replace("º", "°")
        text = _NEITHER_ASCII_NOR_HAN.sub(lambda found: _fold_character(found[0]), unicodedata.normalize("NFKC", text))
    text = _DECAYED.sub(lambda control: "\\" + _ESCAPE_LETTERS[control[0]], text)
    return _CONTROL.sub(" ", text)


def _han_number(found: re.Match[str]) -> str:
    hundreds, lone_units, tens, units, small_tens, small_units = (_HAN_DIGITS.get(d, 0) for d in found.groups(""))
    if hundreds:
        return str(100 * hundreds + 10 * tens + units + lone_units)
    return str(10 * (small_tens or 1) + small_units)


@lru_cache(maxsize=2048)
def _fold_character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    category = unicodedata.category(character)
    if category in ("Cf", "Mn"):
        return ""
    if category[0] in "ZC":
        return " "
    name = unicodedata.name(character, "")
    if name.startswith("GREEK") and " LETTER " in name:
        letter = name.split(" WITH ")[0].split()[-1]
        return f"\\{letter.lower().replace('lamda', 'lambda')} "
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() and base.isalpha() else character.casefold()
