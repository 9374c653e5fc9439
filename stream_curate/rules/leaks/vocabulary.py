"""Which words and commands mean nothing, which mean the same, and which decide what a problem asks."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> dict[str, str]:
    """Map every word of each comma-separated group to the group's first word."""
    return {word: group.split()[0] for group in text.split(",") for word in group.split()}


ASKERS = _words("find what compute determine calculate evaluate how which solve simplify identify 求 问 计 算")

FILLERS = ASKERS | _words(
    """a an the of is are was were be been being to for in on at by with as that this these those it its there
    and then so such if when where given suppose assume assuming let consider say know known we you i us me s
    do does did has have had can could will would shall should must may please also now thus hence here
    value values many much number numbers all each every any some possible following below above shown
    equal equals expression equation satisfy satisfies satisfying satisfied holds hold denote denotes denoted
    exist exists work out figure give get obtain tell state provide express write result question problem
    th st nd rd ii iii iv constant exact numerical whose having provided
    的 是 为 则 试 请 值 多 少 已 知 设 若 如 果 那 么 了 出 等 于 且 有 个 中 在 满 足 使 得 其 假 几 什 共"""
)

NUMBER_WORDS = _groups(
    """0 zero, 1 one 一, 2 two twice double 二 两, 3 three thrice triple 三, 4 four 四, 5 five 五, 6 six 六, 7 seven 七,
    8 eight 八, 9 nine 九, 10 ten 十, 11 eleven, 12 twelve dozen, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen,
    17 seventeen, 18 eighteen, 19 nineteen, 20 twenty, 30 thirty, 40 forty, 50 fifty, 60 sixty, 70 seventy,
    80 eighty, 90 ninety, 100 hundred 百, 1000 thousand 千, 1000000 million"""
)

# Putting one of these for another makes another problem, whatever the answers say.
KEY_WORDS = _groups(
    """maximum largest greatest maximal biggest highest most max maximize maximise longest 大,
    minimum smallest least minimal lowest fewest min minimize minimise shortest 小,
    more greater larger bigger higher exceeds longer, less fewer smaller lower shorter, older, younger,
    sum sums 和, product products 积, difference 差, quotient 商, ratio, remainder 余, mean average, median, mode,
    range, domain, plus 加, minus 减, times multiplied 乘, divided 除, half 半, third thirds, quarter fourth, fifth,
    first, second seconds, last, area areas 面, perimeter 周, circumference, volume 体, radius radii, diameter,
    length, width, height, diagonal diagonals, surface, slope, probability, expected, reciprocal, inverse,
    odd 奇, even 偶, prime primes 质, composite, positive 正, negative 负, nonnegative, nonzero,
    integer integers integral whole 整, real reals 实, complex 复, imaginary, rational, irrational, natural,
    not no never cannot neither nor without non 不, distinct different, same identical, or,
    distinguishable, indistinguishable, increasing increase increases increased, decreasing decrease decreases
    decreased, before, after, inside interior, outside exterior, inscribed, circumscribed, clockwise,
    counterclockwise anticlockwise, parallel, perpendicular, acute, obtuse, horizontal, vertical,
    arithmetic, geometric, numerator, denominator, divisor divisors factor factors, multiple multiples,
    digit digits, units ones, tens, hundreds, square squares squared, cube cubes cubed, circle circles,
    triangle triangles, rectangle, pentagon, hexagon, octagon, sphere, cylinder, cone, rows row, columns column,
    minute minutes, hour hours, day days, week weeks, month months, year years, cents, inches inch, feet foot"""
)

SYNONYMS = _groups(
    """total altogether overall combined, choose chooses chosen select selects selected pick picks picked,
    buy buys bought purchase purchases purchased, need needs needed require requires required,
    left remain remains remaining, begin begins start starts, make makes earn earns, randomly random,
    diagram picture, called named, lies located, intersect intersects meet meets, root roots solution solutions"""
)

# Commands that change only the look. Their arguments stay.
LAYOUT_COMMANDS = _words(
    """left right big bigg bigl bigr biggl biggr middle displaystyle textstyle scriptstyle limits nolimits quad qquad
    text textbf textit textrm textsf texttt textnormal textup emph mbox hbox mathrm mathbf mathit mathbb mathcal mathsf
    mathscr mathfrak boldsymbol bold bm bf it rm em operatorname underline overline bar vec overrightarrow widehat hat
    boxed fbox item hline newline noindent indent par centering small large nonumber notag bullet colon ensuremath
    thinspace enspace hfill smallskip medskip bigskip cr allowbreak textdollar dollar circ degree degrees"""
)

FUNCTIONS = _words("sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln lg exp gcd lcm lim mod sqrt det")

GREEK = _words(
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
)

COMMANDS = _groups(
    """≤ le leq leqslant leqq, ≥ ge geq geqslant geqq, ≠ ne neq, < lt, > gt, = equal equals, + plus, - minus,
    * cdot times ast, / div over, → to rightarrow longrightarrow mapsto, frac dfrac tfrac cfrac,
    binom dbinom tbinom choose, … dots ldots cdots dotsb dotsc dotsm vdots ddots, | mid vert lvert rvert,
    ( langle, ) rangle, mod pmod bmod, vee lor, wedge land, ' prime, emptyset varnothing, setminus backslash,
    epsilon varepsilon, phi varphi, theta vartheta, triangle bigtriangleup vartriangle, angle measuredangle,
    l ell, ∈ in, ∑ sum, ∏ prod, { lbrace, } rbrace, [ lbrack, ] rbrack, ± pm, sqrt, infty, lfloor, rfloor"""
)
