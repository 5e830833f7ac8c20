"""The pages that `--html` writes."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from markupsafe import Markup

from hermes_agent.report.frame import render
from hermes_agent.report.layout import rows_of
from hermes_agent.search.results import SearchResult, TreeStep
from hermes_agent.verify.solutions import SolutionResult

OPEN_SOLUTIONS = 20  # later ones start folded, which keeps a long page quick

_PLACE = Markup("<!-- solutions -->")


def search_page(problem: str, result: SearchResult) -> str:
    """The answer and the search tree, as one self-contained page."""
    is_code = result.domain == "code"
    return render("report/search.html", problem=problem, rows=rows_of(result.tree), result=result, is_code=is_code)


def tree_section(tree: Sequence[TreeStep], domain: str, result: SearchResult | None = None) -> str:
    """With no result, the tree of a search that is under way."""
    return render("report/tree.html", rows=rows_of(tree), result=result, is_code=domain == "code")


def solution_section(result: SolutionResult, is_open: bool = True) -> str:
    return render("report/solution.html", result=result, scores=result.prm_scores, is_open=is_open)


def with_check_page(
    results: Iterable[SolutionResult], file: str | Path, title: str = "Checked solutions"
) -> Iterator[SolutionResult]:
    """Passes the results on, and after the last, if there was any, writes them to one self-contained page."""
    counts = Counter[str]()
    with tempfile.TemporaryFile() as sections:  # so that memory stays flat
        for result in results:
            sections.write(solution_section(result, counts["solutions"] < OPEN_SOLUTIONS).encode())
            counts.update(step.verdict.value for step in result.steps)
            counts.update(solutions=1, flawed=int(result.first_error >= 0))
            yield result
        if counts:
            before, after = render("report/check.html", title=title, counts=counts, solutions=_PLACE).split(_PLACE)
            sections.seek(0)
            with open(file, "wb") as page:
                page.write(before.encode())
                shutil.copyfileobj(sections, page)
                page.write(after.encode())
