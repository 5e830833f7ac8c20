"""What the events of a search add up to."""

from hermes_agent.search.results import Event, TreeStep


class Progress:
    """Give `hear` to the engine as its listener."""

    def __init__(self) -> None:
        self.steps: dict[int, TreeStep] = {}
        self.changes = 0

    def hear(self, event: Event) -> None:
        if event.node is None or event.parent is None:
            return
        step = self.steps.setdefault(event.node, TreeStep(id=event.node, parent=event.parent, text=event.text))
        if event.verdict:
            step.verdict, step.detail = event.verdict, event.text
        if event.kind == "score":
            step.prm_score = event.score
        step.is_repaired = event.is_repaired
        step.is_pruned |= event.kind == "pruned"
        self.changes += 1
