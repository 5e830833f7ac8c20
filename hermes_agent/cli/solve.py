"""`hermes solve`."""

from typing import Annotated

import typer

from hermes_agent.cli.common import AsJson, display
from hermes_agent.cli.options import ALGORITHMS, SearchOptions, with_search_options
from hermes_agent.cli.output_files import Html, check_output_file, list_config_files


@with_search_options
def solve(
    problem: str,
    options: SearchOptions,
    algorithm: Annotated[str, typer.Option(help=f"{ALGORITHMS}.")] = "auto",
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Solve a problem with a model, checking each step."""
    from hermes_agent.report.live import solve_live
    from hermes_agent.report.terminal import search_view

    config = options.config(algorithm)
    check_output_file(html, *list_config_files(options.setup, options.model))
    result = solve_live(options.engine(), problem, config)
    if as_json:
        print(result.model_dump_json())
    else:
        display(search_view(result))
    if html:
        from hermes_agent.report.pages import search_page

        html.write_text(search_page(problem, result), encoding="utf-8", errors="replace")
