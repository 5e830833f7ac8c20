"""Views of results for people. Each name loads on first use, so that the terminal's views stay quick to import."""

from typing import TYPE_CHECKING

from hermes_agent.exports import lazy_names

if TYPE_CHECKING:
    from hermes_agent.report.live import solve_live
    from hermes_agent.report.pages import search_page, with_check_page

__all__ = ["search_page", "solve_live", "with_check_page"]
__getattr__ = lazy_names(__name__, {"search_page": "pages", "solve_live": "live", "with_check_page": "pages"})
