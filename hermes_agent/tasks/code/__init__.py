"""Python as a subject: problems, the sandbox that runs programs, and the checks that take Lean's place."""

from hermes_agent.tasks.code.domain import CodeDomain
from hermes_agent.tasks.code.problems import MBPP_TEST_TASKS, CodeProblem
from hermes_agent.tasks.code.sandbox import Limits, Report, Sandbox, Tests

__all__ = ["MBPP_TEST_TASKS", "CodeDomain", "CodeProblem", "Limits", "Report", "Sandbox", "Tests"]
