"""Write in plain LaTeX what only some rows have: Unicode forms, HTML, decayed escapes and infix commands."""

import html
import re
import unicodedata
from functools import lru_cache

from stream_curate.text.escapes import restore_escapes

_COMMANDS = """
    ≤le ⩽le ≦le ≥ge ⩾ge ≧ge ≠ne ×times ·cdot ⋅cdot ∙cdot ∗ast ÷div ±pm ∓mp √sqrt ∞infty ∈in ∉notin ∠angle △triangle
    →to ⟶to ↦mapsto ⇒implies ∑sum ∏prod ∫int ∪cup ∩cap ⊂subset ⊆subseteq ≡equiv ≈approx ∼sim ≅cong ⊥perp ∥parallel
    ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ⟨langle ⟩rangle ⋯dots …dots ∘circ ∀forall ∃exists ∂partial ∅emptyset •bullet ⊕oplus
    ⊗otimes ⊙odot ∨vee ∧wedge ∇nabla ℏhbar ℓell ∆Delta
"""
_SYMBOLS = (
    {entry[0]: f"\\{entry[1:]} " for entry in _COMMANDS.split()}
    | dict(zip("−–‐‑‒—―⁄∕∣‘’′“”«»【】", '-------//|\'\'\'""""[]', strict=True))
    | {"。": ". ", "、": ", ", "，": ", ", "°": "^\\circ ", "º": "^\\circ "}
)
_NEITHER_ASCII_NOR_HAN = re.compile("[^\x00-\x7f\u4e00-\u9fff]{1,40}")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿⁱ]+")
_SUBSCRIPTS = re.compile("[₀-₉₊₋ₐ-ₜᵢⱼ]+")
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5}|#x[0-9a-f]{2,4});")
_SCRIPT_TAG = re.compile(r"<(su[bp])>([^<]{0,80})</\1>")
_STYLE_TAG = re.compile(r"<([biu]|em|strong|var)>([^<]{0,400})</\1>")
_NOT_EQUAL = re.compile(r"\\not ?=")
_ESCAPED_TWICE = re.compile(
    r"\\\\(?<!\\\\\\)(?:d?frac|sqrt|left|cdot|times|text|begin|angle|circ|math|[lg]eq?\b|pi\b|[)\]])"
)
_OPERAND = r"((?:[^{}$]|\{[^{}$]{0,40}\}){1,60}?)"
_INFIX_NAME = re.compile(r"\\(?:choose|over)(?![a-z])")
_INFIX = re.compile(rf"(?:(\{{)|(?<=\$)){_OPERAND}\\(choose|over)(?![a-z]){_OPERAND}(?(1)\}}|(?=\$))")


def plain_latex(text: str) -> str:
    text = restore_escapes(text)
    if "\\\\" in text and _ESCAPED_TWICE.search(text):
        text = text.replace("\\\\", "\\")
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "</" in text:
        text = _SCRIPT_TAG.sub(lambda tag: ("^{%s}" if tag[1] == "sup" else "_{%s}") % tag[2], text)
        text = _STYLE_TAG.sub(r"\2", text)
    if "\\not" in text:
        text = _NOT_EQUAL.sub(r"\\ne ", text)
    if _INFIX_NAME.search(text):
        text = _INFIX.sub(_as_prefix, text)
    return text if text.isascii() else _NEITHER_ASCII_NOR_HAN.sub(lambda run: _plain_run(run[0]), text)


def _as_prefix(infix: re.Match[str]) -> str:
    command = ("\\binom" if infix[3] == "choose" else "\\frac") + f"{{{infix[2]}}}{{{infix[4]}}}"
    # Braces that are another command's argument must stay.
    is_argument = infix[1] and infix.string.endswith(("^", "_", "}", "sqrt", "frac"), 0, infix.start())
    return f"{{{command}}}" if is_argument else command


@lru_cache(maxsize=4096)
def _plain_run(run: str) -> str:
    # Unicode's own decomposition would turn x² into x2.
    run = _SUBSCRIPTS.sub(r"_{\g<0>}", _SUPERSCRIPTS.sub(r"^{\g<0>}", run))
    return "".join(map(_plain_character, run))


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    if character.isascii() or character in _SYMBOLS:
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFKD", character)
    if "⁄" in parts:
        return "\\frac{{{}}}{{{}}}".format(*parts.split("⁄"))
    if parts != character:
        return "".join(map(_plain_character, parts))
    if unicodedata.category(character) == "Cf":
        return ""
    if unicodedata.category(character)[0] == "Z":
        return " "
    name = unicodedata.name(character, "").split()
    if len(name) == 4 and name[0] == "GREEK" and name[2] == "LETTER":
        letter = name[3].lower().replace("lamda", "lambda")
        return f"\\{letter.title() if name[1] == 'CAPITAL' else letter} "
    return character
