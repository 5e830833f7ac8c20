"""One self-contained Lean file, which stock `lean` checks with no part of Hermes."""

import re
from collections.abc import Mapping

from hermes_agent.lean import build, toolchain
from hermes_agent.lean.theorem import Theorem

# The library modules that a word in a theorem calls for.
_NEEDS = {
    "Hermes.Numbers": r"IsInteger|Prime|Divides|Congruent|by_remainder"
    r"|\b(?:floor|ceil|mod|gcd|lcm|factorial|choose|permutations|totient|divisorCount|sum|product) ",
    "Hermes.Polynomial": r"Polynomial",
    "Hermes.Field": r"OrderedField|Hermes\.|div_eq_mul|pow_of_i",
    "Hermes.Algebra": r"Algebra\.",
    "Hermes.Estimate": r"Reals",
    "Hermes.Angles": r"Angle",
    "Hermes.Common": r"Hermes\.Common",
}


def certificate(named: Mapping[str, Theorem]) -> str:
    """The definitions that the theorems use are written out above them, or else imported from their workspace."""
    library = build.library()
    theorems = "\n\n".join(_source(name, theorem) for name, theorem in named.items())
    if imports := dict.fromkeys(f"import {module}" for theorem in named.values() for module in theorem.imports):
        return "\n".join(["-- Check this file in its Lake project: lake env lean FILE", *imports, "", theorems, ""])
    needed = {name for name, words in _NEEDS.items() if re.search(words, theorems)}
    for name in reversed(library):
        needed.update(build.imports(library[name]) if name in needed else ())
    parts = [
        f"-- Check this file with Lean {toolchain.VERSION}: lean FILE",
        "set_option autoImplicit false\nset_option maxRecDepth 4000",
    ]
    parts += [
        re.sub(r"^import .*\n", "", source, flags=re.MULTILINE).strip()
        for name, source in library.items()
        if name in needed
    ]
    parts += ["/-! # The claims -/\nopen Hermes"] * bool(needed and "Hermes.Common" not in needed)
    return "\n\n".join([*parts, theorems]) + "\n"


def _source(name: str, theorem: Theorem) -> str:
    if not theorem.preamble:
        return theorem.source(name)
    return f"namespace {name}\n{theorem.preamble}\n{theorem.source('step')}\nend {name}"
