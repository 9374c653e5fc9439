"""Problems that point to a picture or table which is not in their text."""

import re

from stream_curate.rules.fitness.row import Check, Row

# Each of these starts with a space, to which Python skips quickly.
_PICTURE = "figure|diagram|picture|illustration"
_POINTS_TO_PICTURE = re.compile(
    r" (?:(?:in|from|see|on|at|given|observe|using|according to|refer to) (?:the )?(?:given |above |right |left )?"
    rf"(?:{_PICTURE})\b(?! (?:formed|bounded|enclosed|obtained|is|of|that))"
    rf"|(?:{_PICTURE}|image|drawing|graph|chart|histogram|grid|map)s? "
    r"(?:below|above|shows?|depicts|illustrates|(?:on|to|at) the (?:right|left))\b"
    rf"|(?:following|adjoining|adjacent|accompanying|attached) (?:\w{{1,12}} )?(?:{_PICTURE}|graph|chart|flowchart|map)"
    r"|fig(?:ure|\.) ?\$? ?\d"
    r"|(?:shown|pictured|depicted|illustrated)(?:[,.?:)]| (?:below|above|here|in|at|by|(?:on|to) the (?:right|left))\b)"
    r"|as (?:shown|pictured|depicted|illustrated)\b)"
)
_IN_CHINESE = re.compile(r"如[下右左上]?图|[下右左上见]图|图中|图 ?\d")
_IMAGE = re.compile(r"!\[[^\]\n]{0,100}\]\([^)\n]{0,300}|\[img[^\n]{0,300}|<img[^>]{0,300}|\\includegraphics\S{0,300}")
_SHADED = re.compile(r"the shaded\b|阴影部分")
_SHADING_IS_TOLD = re.compile(
    r" (?:(?:is|are|then|be) shaded|shades?\b"
    r"|shaded \w{1,9},? (?:which )?(?:is )?(?:the |bounded|formed|inside|between))"
)
_POINTS_TO_TABLE = re.compile(
    r" (?:(?:following|given|accompanying|according to the) table|table (?:below|above|shows))|[下如]表"
)
_TABLE_OR_DISPLAY = re.compile(
    r"\\begin\{(?:tabular|array|[pbv]?matrix)|<table|\|[^|\n]{0,40}\|[^|\n]{0,40}\|[^|\n]{0,40}\|?\s{0,3}\n"
    r"|[:.]\s{0,4}(?:\\\[|\n\$\$|\\begin|```)"
)
_NUMBER = re.compile(r"\d+")
_NUMBERS_OF_A_TABLE = 8
_NUMBERS_OF_A_PICTURE = 24  # With so many, what is "shown" is a pattern or data that has been typed out.

# What only a picture can tell: how things are laid out, or what a chart holds.
_VISUAL = re.compile(
    r" (?:shadow|gr[ae]y\b|grid|(?:flow)?chart|histogram|arrows?\b|pattern|net\b|views?\b|paths?\b|routes?\b|maze"
    r"|program|algorithm|stem.and.leaf|number line|colou?r"
    r"|how many (?:\w{1,12} )?(?:triangles|squares|rectangles|ways))"
)
_VISUAL_SIGNS = re.compile(r"\\angle ?\{?\d|∠\d|网格|方格|框图|程序|直方图|统计图|茎叶图|视图|展开图|数轴|规律|涂")
_GRAPH = re.compile(r"graph|图[象像]")
# Geometry that is told in words names its points, or says how its parts lie.
_NAMED_SHAPE = re.compile(r"[A-Z] ?[A-Z](?![a-z])")
_RELATION = re.compile(
    r" (?:inscribed|circumscribed|tangent|midpoint|perpendicular|parallel\b|bisect|intersect|concentric"
    r"|diameter|radi[iu])"
)


def _needs_figure(row: Row) -> bool:
    if row.has_drawing:
        return False
    text, images = _IMAGE.subn("", row.lower)
    words = " " + text.replace("\n", " ").replace("(", " ")
    if not images and ("table" in words or "表" in words) and _POINTS_TO_TABLE.search(words):
        return not _TABLE_OR_DISPLAY.search(text) and len(_NUMBER.findall(text)) < _NUMBERS_OF_A_TABLE
    points_to_one = images or _POINTS_TO_PICTURE.search(words) or ("图" in words and _IN_CHINESE.search(words))
    shading_is_untold = _SHADED.search(words) and not _SHADING_IS_TOLD.search(words)
    if not (points_to_one or shading_is_untold) or (not images and _TABLE_OR_DISPLAY.search(text)):
        return False
    return bool(shading_is_untold) or not _stands_alone(row, words)


def _stands_alone(row: Row, words: str) -> bool:
    """Many problems describe their figure fully, and show it only as a help."""
    numbers = len(_NUMBER.findall(words))
    if numbers >= _NUMBERS_OF_A_PICTURE and not _GRAPH.search(words) and "chart" not in words:
        return True
    names, is_related = len(_NAMED_SHAPE.findall(row.text)), bool(_RELATION.search(words))
    is_described = (names and is_related) or (numbers and (names or is_related))
    return bool(is_described) and not (_VISUAL.search(words) or _VISUAL_SIGNS.search(words) or _GRAPH.search(words))


MISSING = Check(
    "needs_figure",
    _needs_figure,
    (
        "igure|Fig.|iagram|icture|llustrat|shown|epicted|he shaded|chart|istogram|ing table|iven table|to the table"
        "|able below|able above|able shows|mage show|mage below|graph below|graph above|graph shows|grid below"
        "|![|[img|<img|includegraphics|图|下表|如表|阴影",
    ),
)
