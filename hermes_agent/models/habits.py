"""What this process has learned about a model from its replies."""

import re
from dataclasses import dataclass, field

REMEMBERED_PROMPTS = 1024
MAX_CUT_OFFS = 3

# Within a tenth of the usual tokenizers on mathematics, before any correction.
_PIECE = re.compile(r"[a-zA-Z]{1,10}|[^\w\s]{1,2}|\w|\n+| (?=\d)")


def rough_tokens(text: str) -> int:
    return len(_PIECE.findall(text))


@dataclass(slots=True)
class Ratio:
    """Predicts tokens from some other measure of a text, and keeps track of how far off it has been."""

    tokens: int = 0
    measured: float = 0
    error: float = 0

    def predict(self, measure: float) -> float:
        return measure * self.tokens / self.measured if self.measured else measure

    def learn(self, measure: float, tokens: int) -> None:
        self.error += abs(self.predict(measure) - tokens) if self.measured else 0
        self.tokens += tokens
        self.measured += measure


@dataclass(slots=True)
class Habits:
    opens_thinking: bool | None = None  # its template opens <think>, so replies hold only the closing tag
    cut_offs: int = 0  # replies that ended too soon to show that
    can_continue: bool | None = None
    continues_as_reasoning: bool = False  # the server labels the continuation of a prefix as reasoning
    refused: set[str] = field(default_factory=set)  # parameters of a request

    by_pieces: Ratio = field(default_factory=Ratio)
    by_chunks: Ratio = field(default_factory=Ratio)
    by_prompt_pieces: Ratio = field(default_factory=Ratio)
    prompts: dict[int, int] = field(default_factory=dict)  # tokens, by the prompt's hash

    def learn_cut_off(self) -> None:
        self.cut_offs += 1
        if self.opens_thinking is None and self.cut_offs >= MAX_CUT_OFFS:
            self.opens_thinking = False

    def completion_tokens(self, pieces: int, chunks: int) -> float:
        """Most servers put a fixed number of tokens in a chunk, which then beats any guess from the text."""
        if chunks > 1 and self.by_chunks.measured and self.by_chunks.error <= self.by_pieces.error:
            return self.by_chunks.predict(chunks)
        return self.by_pieces.predict(pieces)

    def learn_completion(self, pieces: int, chunks: int, tokens: int) -> None:
        if pieces:
            self.by_pieces.learn(pieces, tokens)
        if chunks > 1:
            self.by_chunks.learn(chunks, tokens)

    def prompt_tokens(self, prompt: str) -> int:
        return self.prompts.get(hash(prompt)) or round(self.by_prompt_pieces.predict(rough_tokens(prompt)))

    def learn_prompt(self, prompt: str, tokens: int) -> None:
        if hash(prompt) not in self.prompts:
            if len(self.prompts) >= REMEMBERED_PROMPTS:
                self.prompts.clear()
            self.prompts[hash(prompt)] = tokens
            self.by_prompt_pieces.learn(rough_tokens(prompt), tokens)
