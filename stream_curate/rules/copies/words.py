"""The words that a rewording is free to change, and those that it is not. They are English and Chinese."""

# These change with what fills a template as freely as with its wording.
_IDLE = "of an the it its they them their he she him his her"
# These hold a problem together, or ask for its answer, and say nothing of which problem it is.
_WORDING = """
    this that these those there here both all we us our you your me my
    is are was were be been being am has have had having do does did can could would shall should might must
    in on at to for from by with as into onto upon about and but if then so such than also thus therefore hence
    when where while which what who whose how many much some any each every certain respectively itself now given
    let suppose assume assuming consider known know find determine compute calculate calculated evaluate solve obtain
    give express expressed write enter identify provide please want wants need needs needed required try
    number numbers value values result results resulting answer answers
    problem question expression following follows
    below above shown figure diagram satisfy satisfies satisfying satisfied holds hold true condition conditions
    denote denotes denoted called defined define represent represents represented consisting consists composed formed
    made equal equals possible exist exists using use used located lies lie lying measure units unit total form
    simplest simplified common step final response reason think output put within boxed remember quotes without own math
    的 了 是 在 有 和 与 及 则 若 设 已 知 求 且 为 其 中 那 么 这 个 请 问 试 计 算 值 等 于 如 满 足 得 答 案 题 多
"""
# Each line is one choice that a problem makes, with commas between the alternatives. The words of one alternative
# are synonyms.
_CHOICES = """
    maximum max largest greatest biggest highest maximal most 大, minimum min smallest least lowest minimal fewest 小
    sum sums 加, product products 积 乘, difference 差, quotient 商
    plus added add adds, minus subtracted subtract subtracts, times multiplied multiply, divided divide divisible
    more greater larger bigger, less fewer smaller
    increasing increases increased increase 增, decreasing decreases decreased decrease 减
    odd 奇, even 偶
    positive 正, negative 负
    area areas 面, perimeter circumference 周, volume 体
    radius radii, diameter diameters
    mean average, median, mode
    inscribed incircle, circumscribed circumcircle
    parallel, perpendicular
    prime primes, composite
    horizontal, vertical
    clockwise, counterclockwise anticlockwise
    inside interior, outside exterior
    before, after
    cup union, cap
    lfloor, lceil
    sin sine, cos cosine, tan tangent
    triangle triangles triangular, square squares, rectangle rectangles rectangular, pentagon, hexagon, octagon
    not no never cannot 不
    following statements options 列
"""
_SYNONYMS = """
    integer integers, line lines, point points, side sides, length lengths, angle angles, vector vectors, digit digits,
    vertex vertices, edge edges, face faces, term terms, element elements, way ways,
    distinct different, random randomly,
    root roots solution solutions, divisor divisors factor factors, probability chance, contain contains containing,
    choose chosen chooses select selected selects pick picked picks take taken, intersect intersects meet meets,
    toss tossed throw thrown roll rolled flip flipped, pass passes passing, segment segments interval, same identical,
    begin begins start starts, end ends ending, remain remains remaining, arrange arranged, perp bot, height altitude
"""

IDLE, WORDING = _IDLE.split(), _WORDING.split()
ALTERNATIVES = [
    (choice, words.split()) for choice, line in enumerate(_CHOICES.strip().splitlines()) for words in line.split(",")
]
SYNONYMS = [*(words for _, words in ALTERNATIVES), *map(str.split, _SYNONYMS.split(","))]
