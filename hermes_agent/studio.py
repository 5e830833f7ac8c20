"""The graphs that `langgraph.json` lists. HERMES_SETUP chooses their models."""

from hermes_agent.search import HermesEngine, SearchAlgorithm
from hermes_agent.verify.agent import create_math_agent
from hermes_agent.verify.tool import HermesReasoner

_tool = HermesReasoner.from_setup()
_engine = HermesEngine(verifier=_tool)

verify_steps = _tool.graph
agent = create_math_agent(tool=_tool)
auto = _engine.graph(SearchAlgorithm.AUTO)
greedy = _engine.graph(SearchAlgorithm.GREEDY)
best_of_n = _engine.graph(SearchAlgorithm.BEST_OF_N)
majority = _engine.graph(SearchAlgorithm.MAJORITY)
beam = _engine.graph(SearchAlgorithm.BEAM)
mcts = _engine.graph(SearchAlgorithm.MCTS)
backtracking = _engine.graph(SearchAlgorithm.BACKTRACKING)
rebase = _engine.graph(SearchAlgorithm.REBASE)
