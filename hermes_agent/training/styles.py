"""Lays terse reference solutions out as chat models write, so that a scorer trained on them reads both."""

import re
from collections.abc import Sequence
from random import Random

from hermes_agent.training.calculations import Calculation, calculations

_OPENINGS = (
    "To solve this problem, we need to work through it step by step.",
    "Let's break down the problem step by step:",
    "To determine {asked}, we need to follow these steps:",
    "To find out {asked}, let's go through the given information.",
    "We need to calculate {asked}.",
)
_CLOSINGS = (
    r"Therefore, the answer is \(\boxed{{{answer}}}\).",
    "So, the final answer is {answer}.",
    "Thus, we have found {asked}:\n\\[ \\boxed{{{answer}}} \\]",
    "The answer is: {answer}",
    "Therefore, the result is **{answer}**.",
)
_LEADS = ("calculate the {what}:", "we need to find the {what}.", "let's determine the {what}.", "find the {what}:")
_FORMULAS = ("", "", "{sum}", "{name} = {sum}", r"\[ {sum} \]", r"\[ \text{{{name}}} = {sum} \]", r"\( {sum} \)")
_LINKS = ("Next, ", "Then, ", "Now, ", "After that, ")
_LATEX = {"*": r"\times", "/": r"\div"}
_QUESTION = re.compile(r"\b(?:how (?:many|much|long|far|old)|what)\b[^.?]*", re.IGNORECASE)
_LINK = re.compile(r"\A(?:So|Then|First|Next|Now|Finally|Thus|Therefore),? ")
_FIRST_WORD = re.compile(r"\A[A-Z][a-z]*")
_ANSWER = re.compile(r"The answer is (.+)\.")
_UNIT = re.compile(r" ([a-z]{3,}(?: [A-Za-z']+){0,5})")


class Style:
    """One way to write the solutions of one problem. It never sees the labels, and a line has one form in all."""

    def __init__(self, problem: str, seed: str) -> None:
        random = Random(seed)
        self._seed = seed
        asked = _QUESTION.findall(problem)
        self._asked = asked[-1][0].lower() + asked[-1][1:] if asked else "what is asked"
        self._opening = random.choice(_OPENINGS).format(asked=self._asked) if random.random() < 0.7 else ""
        facts = [sentence for sentence in re.split(r"(?<=[.?!])\s+", problem)[:-1] if re.search(r"\d", sentence)]
        self._facts = random.choice(("We know that:\n- ", "Given:\n- ")) + "\n- ".join(facts) if facts else ""
        if random.random() >= 0.15:
            self._facts = ""
        self._closing = random.choice(_CLOSINGS)
        self._numbering = random.choice(("", "links", "links", "links", "Step {}: ", "{}. "))
        self._formula = random.choice(_FORMULAS)
        self._problem = problem
        self._joins = random.choice((0, 0.25, 0.5))

    def steps(self, lines: Sequence[str]) -> list[tuple[str, int]]:
        """Each step, with the last of the lines that it covers. Empty lines are left out."""
        steps = [(text, -1) for text in (self._opening, self._facts) if text]
        number = 0
        for at, line in enumerate(lines):
            random = Random(f"{self._seed} {at}")
            if not line:
                continue
            if answer := _ANSWER.fullmatch(line):
                steps.append((self._closing.format(answer=answer[1], asked=self._asked), at))
            elif random.random() < self._joins and steps:
                steps[-1] = (steps[-1][0] + random.choice(" \n") + self._line(line, "", random), at)
            else:
                number += 1
                link = "First, " if number == 1 else random.choice(_LINKS)
                lead = link if self._numbering == "links" else self._numbering.format(number)
                steps.append((self._line(line, lead, random), at))
        return steps

    def _line(self, line: str, lead: str, random: Random) -> str:
        line = _LINK.sub("", line) + ("." if line[-1].isalnum() else "")
        found = list(calculations(line, only_true=False))
        if not self._formula or len(found) != 1 or line.count("=") > 1:
            return self._after(lead, line)
        [calculation] = found
        before, after = line[: calculation.tokens[0].start], line[calculation.result.start :]
        unit = _UNIT.match(line, calculation.result.end)
        what = f"number of {unit[1]}" if unit else random.choice(("amount", "total", "value"))
        task = self._after(lead, random.choice(_LEADS).format(what=what))
        formula = self._formula.format(name=what.capitalize(), sum=self._written(line, calculation))
        if not before.strip("$ "):
            return f"{task}\n{formula}{line[calculation.result.end :]}"
        if random.random() < 0.4:
            return f"{task}\n{formula}\n{self._after('So, ', before + after)}"
        return f"{task} {self._after('', before.rstrip('$ '))}\n{formula}"

    def _after(self, lead: str, sentence: str) -> str:
        """After a comma a sentence starts small, unless its first word is a name."""
        if not lead.endswith(", "):
            return lead + sentence[:1].upper() + sentence[1:]
        word = _FIRST_WORD.match(sentence)
        is_name = word and len(word[0]) > 3 and word[0] in self._problem
        return lead + (sentence if is_name else sentence[:1].lower() + sentence[1:])

    def _written(self, line: str, calculation: Calculation) -> str:
        signs = _LATEX if "\\" in self._formula else {}
        *left, result = (
            line[token.start : token.end] + (r"\%" if signs else "%") * token.is_percent
            if token.is_number
            else signs.get(token.value, token.value)
            for token in (*calculation.tokens, calculation.result._replace(is_percent=False))
        )
        return f"{' '.join(left).replace('( ', '(').replace(' )', ')')} = {result}"
