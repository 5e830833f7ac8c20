import re
import shlex

import pytest
from conftest import ROOT, calls_the_tool, hermes

from hermes_agent.verify.steps import Step

ROW = re.compile(r"^\| (?:`([^`]+)` \| )?`([^`]+)` \| (correct|incorrect|undecided) \|", re.MULTILINE)
EXAMPLES = ROW.findall((ROOT / "docs/reading.md").read_text())
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = [
    (page.name, code) for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]
TRANSCRIPTS = [
    found for page in PAGES for found in re.findall(r"```console\n\$ \S*hermes (.*)\n([^`]*)", page.read_text())
]


def test_the_examples_were_found():
    assert len(EXAMPLES) > 60 and len(PROGRAMS) > 3 and TRANSCRIPTS


@pytest.mark.parametrize(("context", "step", "verdict"), EXAMPLES)
def test_reading_examples(tool, context, step, verdict):
    [result] = tool.check([Step(step, context)])
    assert result.verdict == verdict, result


@pytest.mark.parametrize(("page", "code"), PROGRAMS)
def test_python_examples_run(page, code, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    endpoint.replies = (
        calls_the_tool("48 * 37 = 1786") if "[HermesReasoner()]" in code else ["6 * 7 = 42\n\nThe answer is: 42"]
    )
    exec(compile(code.replace("http://localhost:8000/v1", endpoint.url), page, "exec"), {})


@pytest.mark.parametrize(("arguments", "shown"), TRANSCRIPTS)
def test_what_a_command_is_shown_to_print(arguments, shown):
    assert hermes(*shlex.split(arguments)).stdout == shown


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]+\.[a-z]+)?(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], file
