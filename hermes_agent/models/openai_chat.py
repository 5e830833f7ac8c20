"""The LangChain chat model for an OpenAI-compatible endpoint."""

from typing import Any

from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from openai import BadRequestError, UnprocessableEntityError
from pydantic import PrivateAttr

from hermes_agent.models.dialects import LENGTH_PARAMETERS, refused_parameter


class EndpointChatModel(ChatOpenAI):
    """Omits each parameter that the endpoint has refused, as the sampler does.

    LangChain selects the Responses API for the models that need it, such as `gpt-6*` with tools.
    """

    _refused_parameters: set[str] = PrivateAttr(default_factory=set)

    def _get_request_payload(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(*arguments, **options)
        if "input" in payload:  # the Responses API, which has no seed and another name for the length limit
            extra_body = dict(payload.get("extra_body") or {})
            for name in extra_body.keys() & LENGTH_PARAMETERS:
                payload["max_output_tokens"] = extra_body.pop(name)
            payload["extra_body"] = extra_body
            payload.pop("seed", None)
            if payload.get("reasoning", {}).get("effort") != "none":  # reasoning models take no temperature
                payload.pop("temperature", None)
        return {name: value for name, value in payload.items() if name not in self._refused_parameters}

    def _generate(self, *arguments: Any, **options: Any) -> ChatResult:
        while True:
            sent = self._get_optional_parameters()
            try:
                return super()._generate(*arguments, **options)
            except (BadRequestError, UnprocessableEntityError) as error:
                self._record_refusal(error, sent)

    async def _agenerate(self, *arguments: Any, **options: Any) -> ChatResult:
        while True:
            sent = self._get_optional_parameters()
            try:
                return await super()._agenerate(*arguments, **options)
            except (BadRequestError, UnprocessableEntityError) as error:
                self._record_refusal(error, sent)

    def _get_optional_parameters(self) -> dict[str, Any]:
        return {name: value for name, value in self._default_params.items() if name not in self._refused_parameters}

    def _record_refusal(self, error: Exception, sent: dict[str, Any]) -> None:
        """Raise `error` unless it names an unsupported parameter of `sent`."""
        if not (parameter := refused_parameter(str(error), sent)):
            raise error
        self._refused_parameters.add(parameter)
