"""How each family of reward models wants a solution laid out in tokens, and where it gives its scores."""

import itertools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from hermes_agent.errors import HermesError
from hermes_agent.models.local.loading import control_tokens, defused

_QWEN_MARKER = "<extra_0>"
_SHEPHERD_MARKER = "ки"

_QWEN_SYSTEM = r"Please reason step by step, and put your final answer within \boxed{}."
_QWEN_MARKERS = re.compile(r"<extra_\d+>|<\|\w+\|>")
_SHEPHERD_MARKERS = re.compile(rf"\b{_SHEPHERD_MARKER}\b")
_STEP_NUMBER = re.compile(r"\A\s*Step \d+:\s*")


class Layout(NamedTuple):
    tokens: list[int]
    ends: list[int]  # for each step, the position whose output scores it


def lay_out(tokenizer: Any, problem: str, steps: Sequence[str], layout: str = "hermes") -> Layout:
    """The one function for training and scoring. Markers in the text are made harmless, and nothing is cut."""
    problem, *texts = (defused(text, control_tokens(tokenizer)) for text in (problem, *steps))
    return _LAYOUTS[layout](tokenizer, problem, texts)


def _hermes(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    separator = _encode(tokenizer, "\n\n")
    opening = _encode(tokenizer, (tokenizer.bos_token or "") + problem.strip()) + separator
    return _in_turn(opening, [_encode(tokenizer, step.strip()) + separator for step in steps])


def _trl(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    opening, separator = _encode(tokenizer, (tokenizer.bos_token or "") + problem), _encode(tokenizer, "\n")
    return _in_turn(opening, [_encode(tokenizer, step) + separator for step in steps])


def _skywork(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    """The model scores every line, so a step has the score of its last."""
    newline = _encode(tokenizer, "\n")[-1:]
    parts = [[token for line in step.split("\n") for token in _encode(tokenizer, line) + newline] for step in steps]
    return _in_turn(_encode(tokenizer, f"{tokenizer.bos_token or ''}{problem}\n"), parts)


def qwen_turns(problem: str, steps: Sequence[str]) -> list[dict[str, str]]:
    return [
        {"role": "system", "content": _QWEN_SYSTEM},
        {"role": "user", "content": defused(problem, _QWEN_MARKERS)},
        {"role": "assistant", "content": "".join(defused(step, _QWEN_MARKERS) + _QWEN_MARKER for step in steps)},
    ]


def _qwen(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    text = tokenizer.apply_chat_template(qwen_turns(problem, steps), tokenize=False)
    return _at_characters(tokenizer, text, [marker.end() - 1 for marker in re.finditer(_QWEN_MARKER, text)])


def _math_shepherd(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    problem, *steps = (defused(text, _SHEPHERD_MARKERS) for text in (problem, *steps))
    lines = (f"Step {number}: {_STEP_NUMBER.sub('', step)} {_SHEPHERD_MARKER}" for number, step in enumerate(steps, 1))
    text = f"{problem} " + "\n".join(lines)
    places = [marker.end() - 1 for marker in _SHEPHERD_MARKERS.finditer(text)]
    return _at_characters(tokenizer, text, places, add_special_tokens=True)


def _rlhflow(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    def dialogue(sign: str) -> str:
        asked = [f"{problem} {step}" if at == 0 else step for at, step in enumerate(steps)]
        turns = [
            {"role": role, "content": text} for step in asked for role, text in (("user", step), ("assistant", sign))
        ]
        return str(tokenizer.apply_chat_template(turns, tokenize=False))

    text = dialogue("+")
    signs = [at for at, (plus, minus) in enumerate(zip(text, dialogue("-"), strict=True)) if plus != minus]
    tokens, places = _at_characters(tokenizer, text, signs)
    return Layout(tokens, [place - 1 for place in places])


def _outcome(tokenizer: Any, problem: str, steps: list[str]) -> Layout:
    """A sequence classifier, which has one output for all its tokens."""
    solution = "\n\n".join(steps)
    if tokenizer.chat_template:
        turns = [{"role": "user", "content": problem}, {"role": "assistant", "content": solution}]
        tokens = _encode(tokenizer, tokenizer.apply_chat_template(turns, tokenize=False))
    else:
        tokens = tokenizer.encode(problem, solution, verbose=False)
    return Layout(tokens, [len(tokens) - 1] * len(steps))


_LAYOUTS = {
    "hermes": _hermes,
    "trl": _trl,
    "qwen": _qwen,
    "skywork": _skywork,
    "math-shepherd": _math_shepherd,
    "rlhflow": _rlhflow,
    "outcome": _outcome,
}
LAYOUTS = tuple(_LAYOUTS)


def sign_tokens(tokenizer: Any, layout: str) -> list[int]:
    """The tokens that stand for wrong and right, where the scorer is a language model."""
    signs = {"math-shepherd": (" -", " +"), "rlhflow": ("-", "+")}.get(layout, ())
    return [_encode(tokenizer, sign)[-1] for sign in signs]


def _encode(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer.encode(text, add_special_tokens=False, verbose=False))


def _in_turn(opening: list[int], parts: list[list[int]]) -> Layout:
    if not all(parts):
        raise HermesError("the scorer's tokenizer has no token for a line break, so an empty step cannot be scored")
    ends = itertools.accumulate(map(len, parts), initial=len(opening) - 1)
    return Layout(list(itertools.chain(opening, *parts)), list(ends)[1:])


def _at_characters(tokenizer: Any, text: str, places: list[int], add_special_tokens: bool = False) -> Layout:
    encoded = tokenizer(text, add_special_tokens=add_special_tokens, verbose=False)
    last_token = {end - 1: at for at, (_, end) in enumerate(encoded.encodings[0].offsets)}
    return Layout(encoded["input_ids"], [last_token.get(place) or encoded.char_to_token(place) for place in places])
