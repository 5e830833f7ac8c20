"""The words by which prose tells how a formula is meant.

They are matched against lower-case prose in which # stands for an expression and @ for a relation.
"""

from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.words import any_of

# What follows is taken as true, and not asserted.
SUPPOSES = any_of(
    "if, suppose, supposing, assume, assuming, assumption, let, letting, given, when, whenever, where, for @, "
    "for all, for every, for any, at @, with @, try, trying, set, setting, define, defining, denote, since, because, "
    "from @, starting from, starting with, substitut*, plug*, put, putting, using @, case, take @, taking @, choose, "
    "choosing, consider, test, testing, solve @, solving @, solutions of, solution of, solutions to, solution to, "
    "roots of, root of, equations @, equation @, system, lines @, adding @, subtracting @, multiplying @, "
    "dividing @, such that, provided"
)
# A calculation after these is not vouched for, as it still is after "since".
IMAGINES = any_of("if, suppose, supposing, assume, assuming, would, unless, imagine, pretend")
CONCLUDES = any_of(
    "then, so, thus, therefore, hence, ⇒, ⇔, →, get, gets, getting, give, gives, giving, yields, yielding, we have, "
    "we find, obtain, follows, conclude, implies, means, becomes, leads to, results in, simplifies, reduces, are @, "
    "is @, has the solution*, has solution*, "
    "calculate, compute, we see, intersect at, meet at"
)
# What follows is a goal or a question.
ASKS = any_of(
    "whether, check if, see if, test if, verify if, determine if, want, wants, require*, to show, to prove, "
    "to verify that, to check that, to ensure, show that, prove that, is it true, "
    "claims, claimed, says, said, thinks, wrote, writes, might think, may think, believe*, tempt*, mistakenly"
)
DENIES_AHEAD = any_of(
    "not true, not the case, false, wrong, incorrect*, mistake*, error, cannot, can't, never, not have, not say, "
    "not write, not mean, not imply, not follow, contradiction, instead of, rather than, no #, neither, nor, not @, "
    "impossible, unlike, flawed, not to write, not to say, don't write, the trap, pitfall, confuse, "
    "misconception*, myth, fallac*, erroneous*, bogus, typo, misprint*, miscalculat*, blunder*"
)
DENIES = any_of(
    "false, not true, untrue, contradict*, impossible, not possible, absurd, not hold, doesn't hold, not valid, "
    "invalid, incorrect, wrong, mistake, error, not correct, not right, no solution*, no real solution*, "
    "not a solution, not a root, not satisf*, doesn't satisfy, not satisfied, not work, doesn't work, fail*, "
    "not equal, never, nonsense, inconsistent, not match, doesn't match, not the case, extraneous, reject*, "
    "discard*, not a valid, ( no ), is not so, cannot be, can't be, not make sense, doesn't make sense, "
    "isn't true, isn't right, isn't correct, not consistent, not feasible, not met, "
    "oops, whoops, sic, typo, misprint, i mean, i meant, scratch that, a lie"
)
# A calculation after these is somebody else's, or is about to be put right.
REPORTS = pattern(
    r"\b(?:(?:argue|assert|insist|guess|contend|maintain|report|announce|declare)(?:e?d|e?s) that"
    r"|(?:stated|concluded|assumed|told|heard|doubt|doubts|deny|denies|disprove|refute) that|thought(?: that)?"
    r"|(?:accidentally|wrongly|carelessly|naively|falsely|often|sometimes) \w+(?: that)?|(?:nobody|no one) [a-z ]*"
    r"|according to (?:him|her|them|\w+'s \w+|the (?:student|pupil|teacher|key|answer key|calculator))(?: ,)?"
    r"|(?:calculator|student|pupil) (?:show(?:ed|s)|display(?:ed|s)|answered)(?: that)?"
    r"|(?<!ing )(?:the|this|that|his|her|their) (?:mistake|error|fallacy|slip) (?:gives|gave|yields|leads to|led to)"
    r"|(?:fix|correct|cross out|erase|delete|ignore) the (?:line|step|calculation|equation|sum))$"
)

# The formula comes from the one before it.
DERIVES = any_of(
    "becomes, "
    "so, thus, therefore, hence, then, get, gets, gives, giving, yields, we have, we find, obtain, follows, "
    "conclude, implies, means, leads to, results in, solv*, substitut*, plug*, ⇒, ⇔, →, are, has the solution*, "
    "has solution*, "
    "intersect at, meet at, add, adding, subtract*, multipl*, divid*, root, roots, solutions, calculat*, "
    "comput*, evaluat*"
)
# It says the same as the one before it.
REWRITES = any_of(
    "simplif*, expand*, factor out, factor the, factor it, factor this, factor :, factors as, factors into, "
    "factors to, factoring, factored, factoriz*, factoris*, rearrang*, combine, combining, distribute, distributing, "
    "both sides, each side, cross multipl*, rewrit*, reduces, isolat*, collect*, complet* the square, "
    "cancel*, common denominator, multiply through, multiplying through, divide through, dividing through, "
    "equivalent*, solve for, solving for, move, moving, squaring, ⇒, ⇔"
)
# Its two sides are one expression in two forms.
RESHAPES = any_of(
    "expand*, expansion, factor, factors, factoring, factored, factoriz*, factoris*, simplif*, distribute, "
    "distributing, distributive, combine, combining, complet* the square, identity, difference of squares, "
    "sum of cubes, difference of cubes, partial fraction*, foil, multiply out, multiplying out, rationaliz*, "
    "common denominator, binomial theorem, rewrit*"
)
EQUATES = any_of("equation*, equal, solv*, both sides, each side, set, setting, equat*, substitut*, condition*")
# It comes from somewhere else.
TURNS = any_of(
    "similarly, likewise, other, another, case, cases, alternatively, original, instead, second equation, "
    "third equation, first equation, otherwise, next term, try, maximum, minimum, maximize, minimize, smallest, "
    "largest, coefficient*, compar*, derivative*, differentiat*, integrat*, replac*, modulo, mod, round*, equality, "
    "given that, are given, are told, set up, write the equation, write an equation, theorem, "
    "for the second, for the third, for the next, "
    "for the larger, for the smaller, for the new, too, exceeds, impossible, not possible, contradict*, not work, "
    "doesn't work, not satisf*, not valid, invalid"
)
# So may it after these, unless a later cue says that it is a rewrite.
HEDGES = any_of(
    "also, however, but, again, recall, know, or, either, new, must, need, needs, should, could, might, would, possible"
)
SUBSTITUTES = any_of("substitut*, plug*")
QUANTIFIES = any_of("for all, for every, for any, for each")
# A value after these is only an illustration.
ILLUSTRATES = any_of("e g, for example, for instance, such as")
# A name between these gets a new meaning or a new value.
RENAMES_AHEAD = pattern(r"\b(?:denote by|call it|call this|increase|decrease|replace|update|redefine|new)$")
RENAMES = pattern(r"(?:now )?(?:be|denotes?|represents?|stands? for|is now|increases|decreases|changes)\b")
# The sides of a chain may be two descriptions of one thing, and not one expression in two forms.
COMPARES = any_of("same, equal to each other, equate, equating, intersect*, equidistant")
EVALUATES = any_of(
    "add, adding, calculat*, comput*, evaluat*, simplif*, multiplying, subtracting, dividing, combining, summing, "
    "performing, therefore, thus"
)
LEADS_TO_A_LABEL = pattern(r"^(?:so\b|(?:this |which )?(?:simplifies to|gives(?: us)?|becomes)\b|we get\b)")
SEEKS = any_of(
    "such that, for which, satisf*, solve, solving, solution*, root*, when, if and only if, set, setting, equation"
)
PARTS = any_of(
    "numerator*, denominator*, term, the terms, two terms, left, right, inside, part, parts, each, first, "
    "second, third, last, "
    "bracket*, parenthes*, square root, exponent, coefficient*, derivative, multipl*, divid*, add*, subtract*, "
    "substitut*, plug*"
)
BOTH_SIDES = any_of("both sides, each side, through, multipl*, divid*, squar*, cancel*, clear*")
CONDITIONS = any_of("if, when, whenever, unless, provided, only, for @, for even, for odd, as long as")
# The equation before is being worked on: "Divide both sides of 4y = 24 by 4: y = 6".
WORKS_ON = pattern(r"sides? of @[^@]*$")
# What follows these is about to be rewritten, and is not the result.
TAKES_UP = pattern(r"\b(?:expand|factor|simplify|rewrite|distribute)(?:ing)?(?: the \w+)?$")
SIMPLIFIES = any_of("simplif*, like terms, expand*")
COMBINES = pattern(r"(?:add|subtract|solv|eliminat)\w* [^.]*(?:equations?|system)\b[^.]*$")
# In "add all three equations", the count and its noun are one expression.
JOINS_EQUATIONS = pattern(
    r"\b(?:add|subtract|sum|combin|multipl|divid)\w* "
    r"(?:(?:the |these |both |all )*equations|all #|(?:these|the) # (?::|together))"
)
# A relation between two calculations after these is a condition, which need not be met.
DEMANDS = pattern(r"\b(?:need|needs|would have|should have|must have)(?: to have| that)?$|\beither @ ,? ?or$")
# The formula is the one before it, with no solution gained.
MEANS_THE_SAME = any_of("⇔, equivalent*, iff, if and only if, solution set")
SOLVES = any_of("solv*, solution*")
TESTS = any_of("check, checking, verify, test, try, trying, select, gives us, for our")
TRIES = any_of("if, suppose, supposing, assume, assuming, try, trying, test, testing, when, for @, case")
CONTINUES = pattern(
    r"(?:^|[.,] )(?:this|which|it) (?:(?!not |never |cannot )\w+ ){0,3}?"
    r"(?:simplifies|reduces|simplified|written|equal|equals)(?: further)?(?: to| as)?$"
)
MEETS = any_of("intersect at, meet at")
LISTS_ROOTS = pattern(r"(?:@ has (?:the )?(?:roots|solutions)|\bthe (?:roots|solutions) (?:of|to) @ are)$")
NAMES_A_SOLUTION = any_of("is a root of, is a solution of, is a solution to, satisfies, solves")

ROUNDS = any_of(
    "round*, approx*, about, roughly, nearly, nearest, whole, remainder, full, complete, floor, ceiling, "
    "integer division, integer arithmetic, decimal place*, places, left over, quotient, estimat*, fraction of, truncat*"
)
OTHER_BASES = any_of("base, bases, binary, ternary, octal, hexadecimal")
# Signs may not have their usual laws after these.
OTHER_ALGEBRAS = any_of("xor, bitwise, nim-sum, nim sum, boolean, in characteristic, of characteristic, tropical")
# These three are matched against a sentence as it is written, in lower case.
IN_CODE = pattern(
    r"\b(?:python|javascript|typescript|golang|kotlin|haskell|fortran|matlab|numpy|perl|php|sql|ints|c\+\+"
    r"|(?:in|with|using) (?:java|rust|ruby|bash|excel|c#|c,|go,))(?!\w)"
)
ON_A_MACHINE = any_of(
    "floating point, floating-point, double precision, single precision, with overflow, integer overflow, unsigned, "
    "two's complement, bit arithmetic, bit integer*, bit register*, as a byte, as strings, as text, concatenat*"
)
OTHER_ORDERS = any_of(
    "version*, release*, python, ios, android, macos, section*, chapter*, lexicographic*, alphabetic*, dictionary order"
)
# After these, names may stand for things whose product depends on its order.
NOT_COMMUTING = any_of(
    "matrix, matrices, quaternion*, noncommut*, non-commut*, nonabelian, non-abelian, in a group, in any group, "
    "group elements, elements of a group, be a group, in a ring, in any ring, be a ring, linear operators, linear maps"
)
VECTORS = any_of("vectors, cross product")
COUNTERFACTUAL = pattern(r"\b(?:if|suppose|assume) (?:that )?# (?:were|was) #")
DEFINES = any_of("defin*, operation*, operator*, denote*, if")
INTEGERS = pattern(r"(?<!not an )(?<!not a )(?<!non )\b(?:integers?\b|whole number|natural number)")
# Arithmetic after these may wrap around.
_LAST_DIGITS = any_of(
    "last digit*, units digit*, unit digit*, ones digit*, last two digits, last three digits, carry the, carry over, "
    "and carry, carrying the"
)
CYCLES = {
    _LAST_DIGITS: (10, 100, 1000),
    any_of("clock, o'clock, am, pm, midnight, noon"): (12, 24),
    any_of("wrap*, coterminal, bearing"): (360,),
}
# After these, the last digits of a numeral may count smaller units: 1.45 + 0.30 = 2.15.
_TIMES = "am, pm, a.m, p.m, clock, o'clock, hours and minutes, hours.minutes, h.mm, hh.mm, minutes and seconds"
RADICES = {"feet and inches": 12, "years and months": 12, "pounds and ounces": 16, "overs": 6}
RADICES |= dict.fromkeys(_TIMES.split(", "), 60)
MIXED_RADIX = any_of(", ".join(RADICES))

# After one of these words, an expression may be only the end of a longer one: "the cube of 3 + 4".
TAKES_AN_OPERAND = any_of(
    "times, plus, minus, over, than, twice, double, half, square, squared, cube, root, log, logarithm, factorial, "
    "percent, reciprocal, inverse, average, mean, digit, digits, remainder, floor, ceiling, absolute, negative, "
    "sine, cosine, tangent, mod, modulo, power, exponent, numerator, denominator, divided, multiplied, choose, "
    "derivative, coefficient, number of, factors of, divisors of, part of"
)
JOINS_OPERANDS = any_of("of, at, by, from, to, and, with, per, for, in, on, into, each, x")
# After these, or at the start of a clause, a lone number is a value and not part of a label such as "Day 2".
INTRODUCES = any_of(
    "so, then, that, thus, therefore, hence, since, because, as, and, but, get, have, gives, is, are, if, know, "
    "find, see, write, now, also, fraction, expression, number, numbers, indeed, clearly, yields, obtain, compute, "
    "calculate, note, both, when"
)
# What follows one of these is a whole expression: "the denominator x² - 1 factors as …".
NAMES_AN_EXPRESSION = any_of(
    "numerator, denominator, polynomial, quadratic, trinomial, product, sum, difference, quotient, quantity, "
    "expanding, factoring, simplifying, evaluating, computing, calculating"
)

PLANS = any_of(
    "let's, let us, we need, we will, we'll, we can now, we want, we must find, i need, i will, i'll, to find, "
    "to solve, to determine, to calculate, to get, we find the, we calculate, we compute, we add, we subtract, "
    "we multiply, we divide, step by step"
)
COMMANDS = any_of(
    "add, subtract, multiply, divide, calculate, compute, find, determine, solve, simplify, expand, factor, "
    "evaluate, substitute, convert, combine, check, verify, complete, apply, use, rewrite, distribute, isolate, "
    "count, sum, step, solution"
)
RESULTS = pattern(
    r"\b(?:is|are|was|were|equals?|gets?|getting|gives?|giving|obtain|yields?|makes?|leaves?|becomes|produces"
    r"|\w+[^s\W]s(?: us| you)? (?:to|on|with|in|at|up to|out to))(?: us| you| about| exactly| just| a total of)? #"
    r"|\w+ing # (?:to|from|by|and) # (?:\w+ ){0,2}(?:to|on|with|at|in) #"
)
FILLERS = any_of(
    "first, second, third, fourth, next, now, then, finally, so, thus, therefore, hence, and, we, lastly, also"
)
OPENS_A_CLAUSE = any_of(
    "so, thus, therefore, hence, which, because, since, but, meaning, implying, proving, showing, making, ⇒, ⇔"
)
ASSERTS = any_of(
    "is, are, was, were, has, must, will, cannot, can't, isn't, aren't, makes, means, shows, proves, implies, holds, "
    "divides, exceeds, equals, converges, diverges, lies, forms, does, doesn't"
)
RESTATES = any_of("answer is, result is, total is, answer :, ####")
PROPERTIES = any_of(
    "prime, composite, even, odd, divisible, multiple, factor, square, cube, rational, irrational, integer, "
    "positive, negative, greater, less, larger, smaller, bigger, largest, smallest, maximum, minimum, equal, right, "
    "parallel, perpendicular, similar, congruent, unique, only, always, never, not, no, exactly"
)
# The relation after these only describes what the clause is about: "it is a right triangle with a = 3".
DESCRIBES = pattern(r"\b(?:is|are) (?!given|done|true).*\b(?:with|such that|where|for which)$")
QUALIFIES = any_of(
    "times, more, less, fewer, tenths, hundredths, thousandths, hundreds, thousands, millions, tens, out, and a, "
    "followed, as the, as a, as its, as remainder, after halving, after doubling, after dividing, "
    "after multiplying"
)
DROPS_THE_SIGN = any_of("short, lost, loses, loss, owe*, deficit, absolute, difference, below, decrease*")
CONVERTS = any_of("convert*, conversion, degrees, radians, percent*")
ENDS_A_STATEMENT = any_of("and, so, because, which, since, but, as, then, we")


def turns_away(prose: str) -> bool:
    """Whether the prose between two relations leaves the first behind."""
    hedges = list(HEDGES.finditer(prose))
    return bool(TURNS.search(prose) or (hedges and not REWRITES.search(prose, hedges[-1].end())))
