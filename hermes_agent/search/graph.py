"""The one graph that every search runs: select, expand, score, update, and round again until it stops."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from langgraph.channels import UntrackedValue
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from hermes_agent.search.config import SearchAlgorithm, SearchConfig
from hermes_agent.search.outcome import outline
from hermes_agent.search.results import Listener, SearchResult, TreeStep
from hermes_agent.search.run import Run

Opener = Callable[[str, SearchConfig, Listener | None], AbstractAsyncContextManager[Run]]


class Input(TypedDict):
    problem: str
    config: NotRequired[SearchConfig]


class Output(TypedDict):
    result: SearchResult
    tree: list[TreeStep]


class State(Input, Output):
    # Requests stay in flight from node to node, so these are never checkpointed.
    run: Annotated[Any, UntrackedValue]
    exits: Annotated[Any, UntrackedValue]
    is_watched: Annotated[bool, UntrackedValue]  # the caller sees only the state, as in Studio


SearchGraph = CompiledStateGraph[State, Any, Input, Output]


def search_graph(algorithm: SearchAlgorithm | type, open_run: Opener) -> SearchGraph:
    """A caller may give an open Run as the context. Otherwise the graph opens one, and streams its events as custom."""

    async def begin(state: State, runtime: Runtime[Any]) -> dict[str, Any]:
        run, exits = runtime.context, AsyncExitStack()
        if is_watched := not isinstance(run, Run):
            config = SearchConfig.of(state.get("config")).model_copy(update={"algorithm": algorithm})
            run = await exits.enter_async_context(open_run(state.get("problem", ""), config, runtime.stream_writer))
        return {"run": run, "exits": exits, "is_watched": is_watched, "tree": []}

    async def route(state: State) -> Literal["select", "stop"]:
        return "stop" if state["run"].is_over else "select"

    async def stop(state: State) -> Output:
        async with state["exits"]:
            await state["run"].aclose()
        result = state["run"].result()
        return {"result": result, "tree": result.tree}

    graph = StateGraph(State, input_schema=Input, output_schema=Output)
    stages = [(stage.__name__, _node(stage)) for stage in (Run.select, Run.expand, Run.score, Run.update)]
    graph.add_sequence([("begin", begin), *stages])
    graph.add_node(stop)
    graph.add_edge(START, "begin")
    graph.add_conditional_edges("update", route)
    graph.add_edge("stop", END)
    name = algorithm.__name__ if isinstance(algorithm, type) else algorithm.value
    # The budget ends a search. Called from inside a tool, a graph would inherit a limit of 25 node runs.
    return graph.compile(checkpointer=False, name=name).with_config(recursion_limit=2**31 - 1)


def _node(stage: Callable[[Run], Awaitable[None]]) -> Any:
    async def node(state: State) -> dict[str, Any] | None:
        try:
            await stage(state["run"])
        except BaseException:
            await state["exits"].aclose()
            raise
        # The state's copy is renewed once the tree has grown by a tenth, so that copying takes linear time in all.
        tree = state["run"].tree
        has_grown = len(tree.steps) > 1.1 * len(state["tree"])
        return {"tree": outline(tree)} if stage is Run.update and has_grown and state["is_watched"] else None

    return node
