"""What every HTML page is made with. A page holds all that it needs, and its policy lets it load nothing else."""

import base64
import hashlib
import re
from typing import Any

from jinja2 import Environment, PackageLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup

from hermes_agent.report.typesetting import quoted, typeset, typeset_answer

# Controls, halves of surrogate pairs, and the marks that reverse the order of what follows them.
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def render(template: str, **values: Any) -> str:
    """`report/page.html` is `hermes_agent/report/templates/page.html`. All values are escaped."""
    return _UNPRINTABLE.sub("�", _templates.get_template(template).render(values))


def _source(name: str) -> Markup:
    return Markup(_loader.get_source(_templates, name)[0])


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _data_url(svg: str) -> str:
    """An image cannot run scripts, and its styles need no leave from the page's policy."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode(errors='replace')).decode()}"


_loader = PrefixLoader({name: PackageLoader("hermes_agent", f"{name}/templates") for name in ("report", "serve")})
_templates = Environment(
    loader=_loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
_templates.globals["source"] = _source
_templates.filters |= {
    "typeset": typeset,
    "typeset_answer": typeset_answer,
    "quoted": quoted,
    "digest": _digest,
    "data_url": _data_url,
    "grouped": "{:,}".format,
}
