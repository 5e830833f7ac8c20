"""Checks the grader and the step checker on the reference solutions in files of HumanEval or MBPP rows.

Usage: python benchmarks code_references FILE...
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from hermes_agent import Solution, Verdict
from hermes_agent.tasks.code import CodeDomain, CodeProblem, Sandbox


def main(file: Path) -> None:
    domain, sandbox = CodeDomain(), Sandbox()
    checker, rows = domain.verifier(), [json.loads(line) for line in file.read_text().splitlines()]
    passed, with_tests, refuted, seconds = 0, 0, 0, 0.0
    for row in rows:
        problem = CodeProblem.from_row(row)
        reply = f"```python\n{problem.reference}\n```"
        started = time.perf_counter()
        report = problem.grade(domain.extract_answer(problem.text, reply), sandbox)
        seconds += time.perf_counter() - started
        solution = Solution(domain.split_steps(problem.text, reply), problem.text)
        steps = asyncio.run(checker.acheck(solution.as_steps()))
        refutation = next((step.refutation for step in steps if step.refutation), "")
        passed += report.passed
        with_tests += steps[-1].verdict is not Verdict.UNDECIDED
        refuted += bool(refutation)
        if refutation or not report.passed:
            print(f"{row['task_id']}: grader: {report.detail or 'passed'}; steps: {refutation or 'passed'}", flush=True)
    print(f"{file.name}: {passed} of {len(rows)} pass, in {1000 * seconds / len(rows):.0f} ms each;", end=" ")
    print(f"{with_tests} have visible tests; {refuted} have a refuted step")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        main(Path(name))
