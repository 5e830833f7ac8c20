"""Groups the answers that mean the same."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from hermes_agent.tasks.comparison import units_clash
from hermes_agent.tasks.domain import Domain

# A new answer is compared with the commonest ones only, so that a vote takes linear time.
RIVALS = 16


@dataclass(eq=False)
class _Group:
    answer: str  # the first to be given
    unit: str  # the first to be named
    name: str


class Ballot:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._groups: dict[tuple[str, str], _Group] = {}  # by answer and unit
        self._sizes = Counter[_Group]()

    async def admit(self, answer: str, unit: str = "") -> str:
        """The name of the answer's group. 5 km and 5 cm are in different ones, and a bare 5 joins the larger."""
        group = self._groups.get((answer, unit))
        if group is None:
            rivals = [rival for rival, _ in self._sizes.most_common(RIVALS) if not units_clash(rival.unit, unit)]
            matches = (rival for rival in rivals if self._domain.same_answer(rival.answer, answer))
            group = await asyncio.to_thread(next, matches, None) if rivals else None
            group = self._groups[answer, unit] = group or _Group(answer, unit, f"{answer} {unit}" if unit else answer)
        group.unit = group.unit or unit
        self._sizes[group] += 1
        return group.name
