"""Splitting a solution into steps, whole and streamed."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hermes_agent.claims import Segment, Segmenter, split_steps

STEPS = [
    "Mr. Li pays $3.50 * 2 = $7.",
    "Then $7 + 1 = x$ holds, i.e. x is 8.",
    "8 * 2 = 16.",
    "So 16 - 1 = 15.",
    "Done.",
]


def streamed(chunks):
    segmenter = Segmenter()
    return [step for chunk in chunks for step in segmenter.feed(chunk)] + segmenter.finish()


@pytest.mark.parametrize(
    ("label", "gap"),
    [(label, gap) for label in ("", "Step {}: ", "**Step {}.** ", "{}. ", "{}) ") for gap in ("\n\n", "\n", " ")]
    + [("- ", "\n"), ("* ", "\n\n"), ("## Step {}\n\n", "\n\n")],
)
def test_every_layout_gives_the_same_steps(label, gap):
    steps = [label.format(number) + step for number, step in enumerate(STEPS, 1)]
    assert split_steps(gap.join(steps)) == steps


@pytest.mark.parametrize(
    ("solution", "steps"),
    [
        ("a\n\nb\nc", ["a", "b\nc"]),
        ("a\nb\n\nc", ["a\nb", "c"]),
        ("a\r\nb", ["a", "b"]),
        ("One. Two.\nThree. Four.", ["One. Two.", "Three. Four."]),
        ("One. Two.\n\nThree.", ["One. Two.", "Three."]),
        ("Step 1: a\nmore\nStep 2: b", ["Step 1: a\nmore", "Step 2: b"]),
        ("Step 1: 1 + 1 = 2 Step 2: b", ["Step 1: 1 + 1 = 2", "Step 2: b"]),
        ("Step 1: keep it for Step 2: b", ["Step 1: keep it for Step 2: b"]),
        ("1. It is 1 + 1 = 2. Go on.\n2. b", ["1. It is 1 + 1 = 2. Go on.", "2. b"]),
        ("1. Note:\n   - a\n   - b\n2. c", ["1. Note:\n   - a\n   - b", "2. c"]),
        ("So:\n\n$$\n1\n\n= 1\n$$\n\nDone", ["So:\n\n$$\n1\n\n= 1\n$$", "Done"]),
        ("1 + 2\n= 3\nDone", ["1 + 2\n= 3", "Done"]),
        ("It is 5! Times 2. So $x = 1.$ Done", ["It is 5! Times 2.", "So $x = 1.$", "Done"]),
        ("A stray \\[ sign.\n\nNext", ["A stray \\[ sign.", "Next"]),
        ("  \n", []),
    ],
)
def test_splitting(solution, steps):
    assert split_steps(solution) == steps


@pytest.mark.parametrize(
    "block",
    [
        "```python\nx = 1\n\n# Step 2: go. On\n```",
        "\\[ a\n\n2. b \\]",
        "\\begin{align*} a \\\\\n\nb \\end{align*}",
        "\\( a. B\n c \\)",
        "$a. B$",
        "$2 +\nx$",
        "`a. B`",
    ],
)
@pytest.mark.parametrize("gap", ["\n\n", "\n", " "])
def test_formulas_and_code_stay_whole(block, gap):
    assert split_steps(f"First.{gap}See {block} here.{gap}Last.") == ["First.", f"See {block} here.", "Last."]


def test_a_step_comes_as_soon_as_the_next_has_begun():
    segmenter = Segmenter(offset=10)
    assert segmenter.feed("It costs $5.\n\n") == []
    assert segmenter.feed("T") == [Segment("It costs $5.", 10, 22)]
    assert segmenter.feed("hen") == []
    assert segmenter.finish() == [Segment("Then", 24, 28)]


def test_a_run_on_paragraph_flows_before_it_ends():
    segmenter = Segmenter()
    assert [step.text for step in segmenter.feed(" ".join(STEPS))] == STEPS[:-1]


PIECES = [*" \n.:$`\\-*#=12aB", "\n\n", ". ", "\r\n", "Step ", "1. ", "2. ", "$$", "```", "~~~", "x = 1. ", "$5"]
PIECES += [*r"\[ \] \( \) \begin{a} \end{a} Mr So".split(), " " * 40, "w" * 190]


@settings(max_examples=1500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(2, 50))
@example("\\[" + "a" * 3990 + "\n\nb" * 5 + "\\] $" + "a" * 3995 + ". B. C$", 7)
def test_any_chunking_gives_the_same_steps_and_loses_nothing(text, size):
    steps = streamed([text])
    assert steps == streamed(text) == streamed(text[start : start + size] for start in range(0, len(text), size))
    assert all(step.text == text[step.start : step.end] == step.text.strip() != "" for step in steps)
    assert "".join("".join(step.text for step in steps).split()) == "".join(text.split())
