"""The search as an OpenAI-compatible chat model. The model's name picks the algorithm."""

import time
import uuid
from collections.abc import AsyncGenerator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sse_starlette import ServerSentEvent
from starlette.responses import Response

from hermes_agent import paths
from hermes_agent.search import Ending, SearchAlgorithm, SearchResult
from hermes_agent.search.results import REPAIR_NOTE
from hermes_agent.serve.bodies import SolveBody
from hermes_agent.serve.limits import Refusal
from hermes_agent.serve.responses import Json, event, stream, while_connected
from hermes_agent.serve.service import Service

_INSTRUCTING = ("system", "developer")
_EFFORTS = {"none": "low", "minimal": "low", "xhigh": "high"}


def _joined(content: Any) -> Any:
    if not isinstance(content, list):
        return "" if content is None else content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("only text is supported")
    return "\n".join(part["text"] for part in content)


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[str, BeforeValidator(_joined)] = ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatBody(BaseModel):
    """Other fields are passed over, unless they ask for something that a solution is not."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "auto", "messages": [{"role": "user", "content": "What is 6 * 7?"}]}]}
    )

    model: str = Field(description="The algorithm.")
    messages: list[Message]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    reasoning_effort: str | None = None
    budget: int | None = None
    n: int | None = None
    tools: list[Any] | None = None
    response_format: dict[str, Any] | None = None

    def as_search(self, server_prompt: str) -> SolveBody:
        if self.n not in (None, 1) or self.tools or (self.response_format or {}).get("type", "text") != "text":
            raise Refusal(
                400, "the reply is one solution in text: `n`, `tools` and `response_format` are not supported"
            )
        turns = [message for message in self.messages if message.role not in _INSTRUCTING]
        if not turns or turns[-1].role != "user":
            raise Refusal(400, "messages: the last one must be the user's problem")
        transcript = "\n\n".join(f"{turn.role.title()}: {turn.content}" for turn in turns)
        # The server's prompt stays, since it asks for the answer in a form that can be voted on.
        prompts = [message.content for message in self.messages if message.role in _INSTRUCTING]
        return SolveBody.model_validate(
            {
                "problem": transcript if len(turns) > 1 else turns[0].content,
                "algorithm": _algorithm(self.model),
                "budget": self.budget,
                "effort": _EFFORTS.get(self.reasoning_effort or "", self.reasoning_effort),
                "temperature": self.temperature,
                "max_tokens": self.max_tokens if self.max_completion_tokens is None else self.max_completion_tokens,
                "system_prompt": "\n\n".join([*prompts, server_prompt]) if prompts else None,
            }
        )


def proxy_routes(service: Service) -> APIRouter:
    router, started = APIRouter(prefix="/v1", tags=["OpenAI-compatible"]), int(time.time())
    prompt = service.defaults.system_prompt or paths.prompt(service.engine.domain.prompt)

    def card(algorithm: SearchAlgorithm) -> dict[str, Any]:
        return {"id": algorithm, "object": "model", "created": started, "owned_by": "hermes"}

    @router.get("/models")
    async def models() -> Json:
        """The algorithms."""
        return Json({"object": "list", "data": list(map(card, SearchAlgorithm))})

    @router.get("/models/{name}")
    async def model(name: str) -> Json:
        return Json(card(_algorithm(name)))

    @router.post("/chat/completions", response_class=Json)
    async def chat_completion(body: ChatBody, request: Request) -> Response:
        """The content is the winning solution, and `usage` counts the whole search."""
        search = body.as_search(prompt)
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": body.model}
        if body.stream:
            service.admit(search)
            return stream(
                _chunks(service, search, head, bool(body.stream_options and body.stream_options.include_usage))
            )
        result = await while_connected(request, service.solve(search))
        message = {"role": "assistant", "content": "".join(_pieces(result))}
        choices = [{"index": 0, "message": message, "finish_reason": _finish_reason(result)}]
        return Json(head | {"object": "chat.completion", "choices": choices, "usage": _usage(result)} | _extra(result))

    return router


async def _chunks(
    service: Service, search: SolveBody, head: dict[str, Any], has_usage: bool
) -> AsyncGenerator[ServerSentEvent]:
    """Text that is sent cannot be taken back, so none is until the winner is known."""
    head = head | {"object": "chat.completion.chunk"}

    def chunk(finish_reason: str | None = None, **delta: str) -> dict[str, Any]:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    yield event(chunk(role="assistant", content=""))
    result = await service.solve(search)
    for piece in _pieces(result):
        yield event(chunk(content=piece))
    yield event(chunk(_finish_reason(result)) | _extra(result))
    if has_usage:
        yield event(head | {"choices": [], "usage": _usage(result)})
    yield ServerSentEvent("[DONE]", sep="\n")


def _algorithm(name: str) -> SearchAlgorithm:
    if name not in list(SearchAlgorithm):
        raise Refusal(404, f"model: {name[:80]!r} is not one of {', '.join(SearchAlgorithm)}")
    return SearchAlgorithm(name)


def _pieces(result: SearchResult) -> list[str]:
    if result.domain == "code":
        lines = [f"{step.text}\n" for step in result.best_chain.steps]
        return ["```python\n", result.answer, "```"] if result.answer else lines
    pieces = ["\n\n" * bool(at) + step.text for at, step in enumerate(result.best_chain.steps)]
    # The note goes first, since clients take the answer from the end of the text.
    return [f"[{REPAIR_NOTE}.]\n\n", *pieces] if result.best_chain.is_repaired else pieces


def _finish_reason(result: SearchResult) -> str:
    chain = result.best_chain
    return "stop" if chain.ending is Ending.FINISHED or (chain.steps and chain.steps[-1].is_terminal) else "length"


def _usage(result: SearchResult) -> dict[str, int]:
    stats = result.stats
    prompt = stats.prompt_tokens + stats.scorer_prompt_tokens
    completion = stats.completion_tokens + stats.scorer_completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _extra(result: SearchResult) -> dict[str, Any]:
    chain = result.best_chain
    chain_fields = {"verdicts": [step.verdict for step in chain.steps], "is_repaired": chain.is_repaired}
    return {"hermes": result.model_dump(exclude={"best_chain", "all_chains", "tree"}) | chain_fields}
