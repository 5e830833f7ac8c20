"""The Lean that models write in: core Lean with Hermes's library, Mathlib, or another workspace."""

import re
from typing import NamedTuple

from hermes_agent import paths
from hermes_agent.lean import toolchain
from hermes_agent.lean.theorem import REALS
from hermes_agent.lean.workspace import Workspace

# One line for each, so that a namespace which a workspace lacks costs only itself.
_MATHLIB_OPENS = "\n".join(f"open {name}" for name in ("BigOperators", "Real", "Nat", "Topology", "Rat"))
# In older releases of Mathlib, `Nat` also has a π, for the prime-counting function.
_MATHLIB_OPENS += '\nset_option quotPrecheck false in\nlocal notation (priority := high) "π" => Real.pi'
_USES_REALS = re.compile(r"ℝ|√|π|\bReal\.")


class Dialect(NamedTuple):
    imports: tuple[str, ...]  # none for Hermes's own library
    opens: str
    guide: str  # tells a model what it may use

    @classmethod
    def of(cls, workspace: Workspace | None) -> "Dialect":
        if workspace is None:
            guide = paths.prompt("library_core").replace("<version>", toolchain.VERSION)
            return cls((), "open scoped Hermes\nopen Hermes.Common", guide)
        guide = paths.prompt("library_mathlib" if workspace.has_mathlib else "library_workspace")
        guide = guide.replace("<version>", workspace.version).replace("<imports>", ", ".join(workspace.imports))
        return cls(workspace.imports, _MATHLIB_OPENS if workspace.has_mathlib else "", guide)

    def header(self, heartbeats: int) -> str:
        return f"{self.opens}\nset_option maxRecDepth 4000\nset_option maxHeartbeats {heartbeats}".strip()

    def file_header(self, heartbeats: int) -> str:
        return "".join(f"import {module}\n" for module in self.imports or ["Hermes"]) + "\n" + self.header(heartbeats)

    def field(self, signature: str) -> str:
        """Without Mathlib, the real numbers are a variable of the theorem."""
        return REALS if not self.imports and _USES_REALS.search(signature) else ""
