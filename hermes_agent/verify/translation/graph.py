"""The nodes that one step passes through: translate, back-translate, prove."""

from dataclasses import dataclass, field
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from hermes_agent import paths
from hermes_agent.lean.survey import Survey
from hermes_agent.verify.translation import domains, fidelity
from hermes_agent.verify.translation.decision import Decision, Footing, decide, footing
from hermes_agent.verify.translation.models import Role, fill
from hermes_agent.verify.translation.proving import NotCompiled, Prover
from hermes_agent.verify.translation.question import Question
from hermes_agent.verify.translation.replies import last_theorem, says_same

MAX_STATEMENT_LENGTH = 10_000


@dataclass
class Models:
    translator: Role
    auxiliary: Role | None  # None: no back-translation
    prover: Prover


@dataclass
class State:
    question: Question
    tries: int = 0
    reply: str = ""  # the translator's latest
    complaint: str = ""  # why that was sent back
    unfaithful: dict[str, str] = field(default_factory=dict)  # asked again, the comparison might pass by luck
    footing: Footing | None = None
    decision: Decision | None = None


class SentBack(Exception):
    """The message tells the translator why."""


async def translate(state: State, runtime: Runtime[Models]) -> dict[str, Any]:
    translator, prover = runtime.context.translator, runtime.context.prover
    template = translator.config.translation_prompt or paths.prompt("translate")
    messages: list[BaseMessage] = [
        HumanMessage(fill(template, question=state.question.text, library=prover.dialect.guide))
    ]
    if state.reply:
        messages += [
            AIMessage(state.reply),
            HumanMessage(fill(paths.prompt("repair_statement"), errors=state.complaint)),
        ]
    reply, flaw = await prover.calls.ask(translator, messages)
    tried = {"tries": state.tries + 1, "reply": reply}
    if flaw:
        return tried | {"complaint": flaw}
    if reply.strip("`*. \n").upper() == "NONE":
        return {"decision": Decision.none("the translator found nothing to check")}
    try:
        return tried | {"complaint": "", "footing": await _vetted(reply, state, prover)}
    except SentBack as complaint:
        return tried | {"complaint": str(complaint)}


async def _vetted(reply: str, state: State, prover: Prover) -> Footing:
    theorem = last_theorem(reply)
    if theorem is None or theorem.before or len(theorem.signature) > MAX_STATEMENT_LENGTH:
        raise SentBack(
            f"the reply must be one theorem of at most {MAX_STATEMENT_LENGTH:,} characters, and no other Lean"
        )
    survey = await _compiled(theorem.signature, state.question, prover)
    if complaint := state.unfaithful.get(survey.written) or fidelity.complaint(survey, state.question):
        raise SentBack(complaint)
    if found := await footing(survey, prover):
        return found
    raise SentBack("its hypotheses contradict each other")


async def _compiled(signature: str, question: Question, prover: Prover) -> Survey:
    """With real variables if that compiles. It does not where the operations are those of whole numbers."""
    for version in dict.fromkeys([domains.widened(signature, question), signature]):
        try:
            return await prover.survey(version)
        except NotCompiled as error:
            errors = str(error)
    raise SentBack(f"it does not compile: {errors}")


async def back_translate(state: State, runtime: Runtime[Models]) -> dict[str, Any]:
    auxiliary, prover = runtime.context.auxiliary, runtime.context.prover
    assert auxiliary and state.footing
    statement = state.footing.survey.written

    async def ask(prompt: str, **slots: str) -> tuple[str, str]:
        for _ in range(auxiliary.config.pass_k):
            reply, flaw = await prover.calls.ask(auxiliary, [HumanMessage(fill(paths.prompt(prompt), **slots))])
            if not flaw:
                break
        return reply, flaw

    meaning, flaw = await ask("back_translate", statement=f"theorem claim {statement}")
    if not flaw:
        opinion, flaw = await ask("compare", question=state.question.text, meaning=meaning)
    if flaw:
        return {"decision": Decision.none(flaw)}
    if says_same(opinion):
        return {}
    complaint = f"read back, it does not say what the step says: {opinion[-600:]}"
    return {"complaint": complaint, "unfaithful": state.unfaithful | {statement: complaint}}


async def prove(state: State, runtime: Runtime[Models]) -> dict[str, Any]:
    assert state.footing
    return {"decision": await decide(state.footing, state.question, runtime.context.prover)}


def give_up(state: State) -> dict[str, Any]:
    return {"decision": Decision.none(f"no usable translation in {state.tries} tries ({state.complaint})")}


def _after_checks(state: State, runtime: Runtime[Models]) -> Literal["translate", "give_up", "prove", "__end__"]:
    if state.decision:
        return "__end__"
    if state.complaint:
        return "translate" if state.tries < runtime.context.translator.config.pass_k else "give_up"
    return "prove"


def _after_translating(
    state: State, runtime: Runtime[Models]
) -> Literal["translate", "give_up", "back_translate", "prove", "__end__"]:
    following = _after_checks(state, runtime)
    return "back_translate" if following == "prove" and runtime.context.auxiliary else following


def translation_graph() -> CompiledStateGraph[State, Models, State, State]:
    graph = StateGraph(State, context_schema=Models)
    graph.add_node(translate).add_node(back_translate).add_node(prove).add_node(give_up)
    graph.add_edge(START, "translate").add_edge("prove", END).add_edge("give_up", END)
    graph.add_conditional_edges("translate", _after_translating)
    graph.add_conditional_edges("back_translate", _after_checks)
    return graph.compile(name="translation")
