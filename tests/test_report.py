"""The HTML pages as text, and live progress. tests/test_pages.py opens the pages in a browser."""

import asyncio
import io
from html.parser import HTMLParser

import pytest
from conftest import hermes
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from serving import PROBLEM, RIGHT, WRONG, engine_for
from streaming import StreamingEndpoint

from hermes_agent import SearchAlgorithm, SearchConfig, Solution, check_solutions
from hermes_agent.report import search_page, solve_live, with_check_page
from hermes_agent.report.layout import rows_of
from hermes_agent.report.mathml import mathml
from hermes_agent.report.progress import Progress
from hermes_agent.report.typesetting import quoted, typeset
from hermes_agent.search import TreeStep

HOSTILE = [
    "<script>window.hit = 1</script><img src=x onerror=hit=1>",
    r"$\text{</mtext><img src=x onerror=hit=1>}$ $\text{&#x3C;img src=x&#x3E;}$",
    r"$\href{javascript:hit=1}{x}$ $\style{position:fixed}{x}$ $\class{card}{x}$ $\color{white}{x}$",
    r'$\hspace{1em" onclick="hit=1}$ $\phantom{x}$ $\rule{999em}{999em}$ $\hspace{-99em}$',
    "{{ 7 * 7 }} <!-- solutions --> \x1b[2J \ud83d \u202e [bold]",
]
FRAGMENTS = [
    "$",
    "$$",
    r"\(",
    r"\)",
    r"\[",
    r"\]",
    "{",
    "}",
    r"\text{",
    r"\frac",
    r"\href{",
    "^",
    "&",
    "<b>",
    '"',
    "x ",
]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def is_only_text_and_mathematics(html):
    parsed = Parsed(html)
    is_active = any(
        name.startswith("on") or name in ("href", "src", "style", "mathcolor") for name in parsed.attributes
    )
    return not is_active and all(tag.startswith("m") and tag not in ("meta", "mphantom") for tag in parsed.tags)


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text):
    assert is_only_text_and_mathematics(typeset(text)) and "99em" not in typeset(text).partition("<math")[2]


@given(st.lists(st.sampled_from(FRAGMENTS + HOSTILE), max_size=14).map("".join), st.integers(0, 30), st.integers(0, 30))
def test_no_text_or_part_of_one_becomes_markup(text, start, length):
    assert is_only_text_and_mathematics(typeset(text))
    assert is_only_text_and_mathematics(quoted(text, (start, start + length)))


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"So $x = \frac{1}{2}$, \( y \) and $ z $.", 3),
        ("$$a$$ and \\[\nb \\\\[2pt] c\n\\] and \\begin{aligned} c &= d \\end{aligned}", 3),
        (r"The answer is \boxed{\frac{1}{2}}.", 1),
        (r"$\begin{pmatrix} a & b \end{pmatrix}^2$", 1),
        ("It costs $5 and $6, so $5+$6 = $11.", 0),
        (r"It costs $5, and $x = 2$ at \$3.", 1),
        ("`$a$` and ```\n$b$\n```", 0),
        (r"$\frac{1}$ and $x^$ and \( y", 0),
    ],
)
def test_formulas_are_told_from_prices_code_and_broken_tex(text, formulas):
    parsed = Parsed(typeset(text))
    assert parsed.tags.count("math") == formulas and (formulas or parsed.text == text)


def test_tex_that_could_grow_without_end_is_not_converted():
    assert mathml(r"\def\a{\a\a}\a") is mathml(r"\newcommand{\a}{\a\a}\a") is mathml("{" * 1900 + "}" * 1900) is None


def test_the_check_page_marks_claims_and_shows_values_and_theorems(tool, tmp_path):
    steps = [r"First 2 + 2 = 4, and then $\frac{1}{2} + \frac{1}{3} = \frac{2}{5}$.", *HOSTILE]
    results = check_solutions([Solution(steps, HOSTILE[0], HOSTILE[4])], tool)
    [result] = with_check_page(results, tmp_path / "page.html", HOSTILE[4])
    html = (tmp_path / "page.html").read_text()
    parsed, refuted = Parsed(html), result.steps[0].claims[1]
    assert '<mark class="correct">2 + 2 = 4</mark>' in html and '<mark class="incorrect"><math' in html
    assert "5/6" in refuted.detail and refuted.detail in parsed.text and refuted.theorems[0].text in parsed.text
    assert not {"script", "img"} & set(parsed.tags) and "{{ 7 * 7 }}" in parsed.text and "\x1b" not in html


@given(st.lists(st.integers(0, 1000), max_size=40), st.integers(0, 1000))
def test_rows_hold_each_step_once_after_its_parent(choices, best):
    tree = [TreeStep(id=at, parent=choice % at, text="") for at, choice in enumerate(choices, 1)]
    winning, at = [], best % (len(tree) + 1)
    while at:
        winning.insert(0, tree[at - 1])
        tree[at - 1].is_best, at = True, tree[at - 1].parent
    rows = rows_of(tree)
    assert sorted(step.id for row in rows for step in row.steps) == [step.id for step in tree]
    assert not winning or rows[0].steps == winning
    for row in rows:
        start = 0 if row.parent is None else rows[row.parent].steps[row.depth - rows[row.parent].depth - 1].id
        assert [step.parent for step in row.steps] == [start, *(step.id for step in row.steps[:-1])]


def test_the_search_page_and_the_events_show_the_same_tree(tool):
    progress, config = Progress(), SearchConfig(algorithm="best_of_n", budget=2, resumes=0)
    with StreamingEndpoint(WRONG, RIGHT) as model:
        result = asyncio.run(engine_for(model, tool, "heuristic").solve(PROBLEM, config, progress.hear))
    known_at_the_end = {"is_best": False, "is_terminal": False}
    assert progress.steps == {step.id: step.model_copy(update=known_at_the_end) for step in result.tree}
    winning, pruned = Parsed(search_page(PROBLEM, result)).text.partition("Winning path")[2].split("Branch 2")
    assert "1786" not in winning and f"{result.best_chain.steps[1].prm_score:.2f}" in winning
    assert "after step 1 of the winning path" in pruned and "pruned" in pruned and "48 * 37 = 1776" in pruned


@pytest.mark.parametrize("algorithm", SearchAlgorithm)
def test_each_graph_has_its_tree_in_the_state_while_it_runs(tool, algorithm):
    async def states(graph):
        return [
            state async for state in graph.astream({"problem": PROBLEM, "config": {"budget": 2}}, stream_mode="values")
        ]

    def rest(body):
        last = body["messages"][-1]
        return RIGHT.removeprefix(last["content"] if last["role"] == "assistant" else "")

    with StreamingEndpoint(rest) as model:
        *earlier, last = asyncio.run(states(engine_for(model, tool).graph(algorithm)))
    assert any(state.get("tree") and "result" not in state for state in earlier)
    assert [step.text for step in last["tree"] if step.is_best] == RIGHT.split("\n\n")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_live_progress_is_only_for_a_terminal_and_keeps_text_as_text(tool, is_terminal):
    console = Console(file=io.StringIO(), force_terminal=is_terminal, width=200, _environ={"TERM": "xterm"})
    with StreamingEndpoint(f"{RIGHT}\n\n[/bold] \x1b]0;title\x07") as model:
        result = solve_live(engine_for(model, tool), PROBLEM, SearchConfig(algorithm="greedy"), console)
    shown = console.file.getvalue()
    assert result.best_chain.steps[1].verdict == "correct" and "\x1b]" not in shown
    assert ("correct, 0 incorrect" in shown and "[/bold]" in shown) if is_terminal else not shown


def test_solve_writes_its_page_and_spends_nothing_if_it_cannot(tmp_path):
    with StreamingEndpoint(RIGHT) as model:
        solve = ("solve", PROBLEM, "--base-url", model.url, "--model", "stub", "--json", "--html")
        refused = hermes(*solve, tmp_path / "no folder" / "page.html")
        assert refused.returncode == 2 and "--html" in refused.stderr and not model.requests
        assert hermes(*solve, tmp_path / "page.html").stdout.startswith('{"answer":"1776"')
    assert "Winning path" in (tmp_path / "page.html").read_text()


def test_check_writes_its_page_but_not_over_its_other_files(tmp_path):
    rows, page = tmp_path / "rows.jsonl", tmp_path / "page.html"
    rows.write_text('{"steps": ["48 * 37 = 1786"]}')
    for clash in (("--html", rows), ("--html", page, "--output", page)):
        assert "not overwritten" in hermes("check", rows, *clash).stderr
    assert hermes("check", rows, "--html", page).returncode == 1 and "48 * 37 = 1776" in page.read_text()
