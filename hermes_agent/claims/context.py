"""What the problem and the earlier steps have established."""

import re
from collections import deque
from dataclasses import dataclass, field, fields
from itertools import islice
from typing import Any

from hermes_agent.claims import cues
from hermes_agent.claims.discourse import REACH
from hermes_agent.claims.inference import Fact, binding, example
from hermes_agent.claims.marks import plain
from hermes_agent.claims.names import Names
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.shorthands import Setting
from hermes_agent.claims.terms import Term, Variable, show, variables
from hermes_agent.claims.values import value_or_none

REMEMBERED_FACTS = 24
MAX_MODULI = 50

_MODULUS = pattern(r"(?:mod(?:ulo|ulus)?\W{0,5}|\bgf\(|(?:\bin [zf]|[ℤ𝔽]|mathbb\{[zf]\})[_/]\{?)([0-9]{1,9})(?![0-9])")
# As in "a * b = a + 2b".
_NEW_STAR = pattern(r"\b([a-z]) ?(?:\*|∗|\\ast) ?([a-z])\W{0,3}(?:=|as |denotes? )(?=[^=.,]{0,40}\1)(?=[^=.,]{0,40}\2)")
_LISTED = pattern(r"# (?:, )?and [^#@:]*$|# (?:, )?and$")
_I_AS_INDEX = pattern(
    r"""_(?:i|\{[^}]{0,3}i)\b | \b(?:each|every|all|for|index)\ \W{0,3}i\b | \bi\W{0,3}th\b
      | (?<![\w+*/^)}-]\ )(?<![\w+*/^)}-]) i\ ?(?:[<>≤≥]|=\ ?[0-9a-z]|\\le|\\ge|\\in)""",
    re.VERBOSE,
)


@dataclass(slots=True)
class Context:
    """Reading a step updates it, so that a solution is read in one pass."""

    names: Names = field(default_factory=Names)
    setting: Setting = field(default_factory=Setting)
    is_blank: bool = True  # nothing came before this step

    facts: deque[Fact] = field(default_factory=lambda: deque(maxlen=REMEMBERED_FACTS))  # newest first
    imagined: set[Term] = field(default_factory=set)  # facts that were only supposed for the sake of argument
    stipulated: set[Term] = field(default_factory=set)  # facts that came with "let" or "given"
    stale: set[Term] = field(default_factory=set)  # facts of a closed case, or about a name's earlier meaning
    varying: set[str] = field(default_factory=set)  # names that take one value after another
    mentioned: deque[Term] = field(default_factory=lambda: deque(maxlen=REMEMBERED_FACTS))  # lone expressions

    previous: Fact | None = None  # the latest relation with variables, unless it could not be read
    previous_was_derived: bool = False
    gap: str = ""  # the prose since then
    tail: Term | None = None  # the latest expression, which a leading "=" continues
    tail_is_listed: bool = False  # it ends a list, so "this" may be the whole list
    first: Term | None = None  # where the chain that ends in the tail began
    labelled: tuple[str, Term] | None = None  # the latest chain's last side, under the words that named its value

    @property
    def since_tail(self) -> str:
        return self.gap.rpartition("#")[2].rpartition("@")[2].strip(" .,:")

    def copy(self) -> "Context":
        """One that can be read on from without changing this. Terms never change, so they are shared."""
        copied: Context = _copied(self)
        return copied

    def resolve(self, term: Term | None) -> Term | None:
        return None if term is None else self.names.resolve(term, self.facts)

    def note_setting(self, text: str) -> None:
        lower, setting = text.lower(), self.setting
        if not lower.islower():
            return  # it has no letters
        if len(setting.moduli) < MAX_MODULI:
            setting.moduli |= set(map(int, _MODULUS.findall(lower)[:MAX_MODULI])) - {0}
        setting.moduli.update(modulus for cue, moduli in cues.CYCLES.items() if cue.search(lower) for modulus in moduli)
        setting.radices.update(cues.RADICES[words] for words in cues.MIXED_RADIX.findall(lower))
        setting.other_bases = setting.other_bases or bool(cues.OTHER_BASES.search(lower))
        setting.other_algebra = setting.other_algebra or bool(cues.OTHER_ALGEBRAS.search(lower))
        setting.may_not_commute = setting.may_not_commute or bool(cues.NOT_COMMUTING.search(lower))
        setting.new_star = setting.new_star or bool(cues.DEFINES.search(lower) and _NEW_STAR.search(text))
        self.names.i_is_index = self.names.i_is_index or ("i" in text and bool(_I_AS_INDEX.search(text)))

    def hear(self, prose: str) -> None:
        if prose:
            self.gap = f"{self.gap} {prose}"[-2 * REACH :]

    def mention(self, written: Term | None, opening: str, rest: str) -> None:
        if isinstance(written, Variable) and (cues.RENAMES.match(rest) or cues.RENAMES_AHEAD.search(opening)):
            self.rebind(written.name)
        self.tail_is_listed = bool(_LISTED.search(opening))
        if isinstance(written, Variable) and rest.startswith(("defined as follows", "be the function")):
            self.names.definitions[written.name] = None
        is_fragment = (
            not self.gap.strip(" @")
            and self.tail is not None
            and self.first is not None
            and written is not None
            and show(plain(written)).startswith("-")
        )
        self.tail, self.first = None if is_fragment else self.resolve(written), None
        if self.tail is not None and variables(self.tail):
            self.mentioned.appendleft(self.tail)
        self.hear("#")

    def rebind(self, name: str) -> None:
        """The name has a new meaning, or a value that was not read."""
        for fact in [fact for fact in self.facts if name in fact.names]:
            self.stale.add(fact.formula)
            if binding(fact.formula):
                self.facts.remove(fact)

    def lose_thread(self) -> None:
        """After something unread, nothing can be said to follow from what came before it."""
        self.previous = self.tail = self.labelled = None

    def note_relation(self, formulas: list[Term], is_tried: bool) -> None:
        """An identity says nothing about its variables, so it only interrupts a derivation."""
        informative = [formula for formula in formulas if example((), formula) is None]
        if formulas and not informative:
            self.hear("@")
            return
        is_rewritten = any(cue.search(self.gap) for cue in (cues.REWRITES, cues.EQUATES, cues.JOINS_EQUATIONS))
        follows = self.previous and informative and example((self.previous.formula,), informative[0]) is not None
        self.previous, self.previous_was_derived, self.gap = None, bool(is_rewritten or follows), ""
        for formula in informative:
            self.previous = self._remember(formula, is_tried)

    def _remember(self, formula: Term, is_tried: bool) -> Fact:
        fact = Fact(formula, frozenset(variables(formula)))
        self.stale.discard(formula)
        self._close_case(fact, is_tried)
        if pair := binding(formula):
            values = (other for known in self.facts if (other := binding(known.formula)) and other[0] == pair[0])
            if is_tried or any(value_or_none(formula, dict([other])) is False for other in values):
                self.varying.add(pair[0])
        if is_tried:
            self.imagined.add(formula)
        if fact in self.facts:
            self.facts.remove(fact)
        self.facts.appendleft(fact)
        return fact

    def _close_case(self, new: Fact, is_tried: bool) -> None:
        """Marks what held only for a value that is now replaced, or only for one that is being tried."""
        pair = binding(new.formula)
        for age, old in enumerate(self.facts):
            other = binding(old.formula)
            is_replaced = pair and other and pair[0] == other[0] and value_or_none(new.formula, dict([other])) is False
            is_next_case = is_tried and old.formula in self.imagined and old.names == new.names and old != new
            if is_replaced or is_next_case:
                self.stale.update(fact.formula for fact in islice(self.facts, age) if len(fact.names) == 1)
                return
            if other and old.formula in self.imagined and not pair and value_or_none(new.formula, dict([other])):
                self.stale.add(new.formula)


def _copied(value: Any) -> Any:
    if isinstance(value, Context | Names | Setting):
        return type(value)(*(_copied(getattr(value, part.name)) for part in fields(value)))
    return value.copy() if isinstance(value, set | dict | deque | list) else value
