"""One sample from a model in this process: its prompt, its choice of tokens, and its text."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from tokenizers.decoders import DecodeStream
from torch import Tensor
from transformers import AutoModelForCausalLM

from hermes_agent.errors import HermesError
from hermes_agent.models.local.kernels import pack_weights
from hermes_agent.models.local.loading import context_length, control_tokens, defused, load_tokenizer, load_weights
from hermes_agent.models.local.runner import Runner, Task, runner_for

if TYPE_CHECKING:
    from hermes_agent.models.local.chat import Event, LocalChatModel


class Generator:
    def __init__(self, name: str, tokenizer: Any, runner: Runner, context: int, ends: Any = None) -> None:
        if not tokenizer.chat_template:
            raise HermesError(f"{name} has no chat template: name a model that was tuned for chat")
        self.name, self.tokenizer, self.runner, self.context = name, tokenizer, runner, context
        self.ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self.renders_tools = "tools" in str(tokenizer.chat_template)
        added = tokenizer.added_tokens_decoder.items()
        self.unspoken = {number for number, token in added if token.special and "think>" not in token.content}

    def start(
        self,
        turns: list[dict[str, str]],
        prefix: str,
        settings: "LocalChatModel",
        emit: Callable[["Event"], None],
        tools: Sequence[dict[str, Any]] = (),
    ) -> "Generation":
        markers = control_tokens(self.tokenizer)
        turns = [turn | {"content": defused(turn["content"], markers)} for turn in turns]
        prompt = self.tokenizer.apply_chat_template(
            turns, list(tools) or None, add_generation_prompt=True, tokenize=False, **settings.chat_template_kwargs
        )
        opening = ""
        if prompt.rstrip().endswith("<think>"):
            if prefix:
                prompt += "\n</think>\n\n"
            else:
                opening = "<think>"  # repeated, so that the reply shows where its thinking starts
        tokens = self._encode(prompt + defused(prefix, markers))
        if len(tokens) >= self.context:
            raise HermesError(f"the prompt has {len(tokens)} tokens, more than {self.name} can read")
        generation = Generation(self, tokens, settings, opening, emit)
        self.runner.submit(generation)
        return generation

    def _encode(self, text: str) -> list[int]:
        """Line breaks at the very end may merge into a token that never comes before a word, so one is supposed."""
        plain, followed = self.tokenizer([text, f"{text}A"], add_special_tokens=False, verbose=False)["input_ids"]
        is_apart = text.endswith("\n") and self.tokenizer.decode(followed[-1:]) == "A"
        return list(followed[:-1] if is_apart else plain)


class Generation(Task):
    """Emits the text and log-probability of each token, and last a finish reason or an error."""

    def __init__(
        self,
        generator: Generator,
        tokens: list[int],
        settings: "LocalChatModel",
        opening: str,
        emit: Callable[["Event"], None],
    ) -> None:
        super().__init__(tokens, [len(tokens) - 1])
        self.settings, self.prompt_tokens = settings, len(tokens)
        self.max_tokens = min(settings.max_tokens, generator.context - len(tokens))
        self._generator, self._opening, self._emit = generator, opening, emit
        self._decoder = DecodeStream(tokens[-4:], skip_special_tokens=False)
        self._reason = "stop"
        self._dice = torch.Generator()
        self._dice.manual_seed(self._dice.seed() if settings.seed is None else settings.seed)

    def take(self, logits: Tensor) -> None:
        token = self._choose(logits)
        self.accept(token, float(logits[token] - logits.logsumexp(0)))

    def _choose(self, logits: Tensor) -> int:
        settings = self.settings
        if not settings.temperature:
            return int(logits.argmax())
        best, tokens = logits.topk(min(settings.top_k or len(logits), len(logits)))
        chances = ((best - best[0]) / settings.temperature).softmax(0)
        chances[1:] *= chances.cumsum(0)[:-1] < settings.top_p
        # Each token draws its own time in a race, so rounding that swaps two ranks does not change the winner.
        times = -torch.rand(len(logits), generator=self._dice)[tokens].log()
        return int(tokens[(chances / times).argmax()])

    def accept(self, token: int, logprob: float) -> None:
        generator, text = self._generator, None
        if token not in generator.ends and token not in generator.unspoken:
            text = self._decoder.step(generator.tokenizer.backend_tokenizer, token)
        self._emit((self._opening + (text or ""), logprob))
        self._opening = ""
        self.tokens.append(token)
        if token in generator.ends:
            return
        if len(self.tokens) - self.prompt_tokens < self.max_tokens:
            self.reads.append(len(self.tokens) - 1)
        else:
            self._reason = "length"

    def end(self, error: Exception | None) -> None:
        self._emit(error or self._reason)


@functools.lru_cache(maxsize=2)
def load_generator(name: str, cache_megabytes: int) -> Generator:
    model = load_weights(AutoModelForCausalLM, name)
    pack_weights(model)
    ends = model.generation_config.eos_token_id
    return Generator(name, load_tokenizer(name), runner_for(model, cache_megabytes), context_length(model.config), ends)
