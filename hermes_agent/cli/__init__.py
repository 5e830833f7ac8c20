"""The `hermes` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
import traceback

import typer

from hermes_agent.cli import benchmark, calibrate, check, data, doctor, mcp, scaling, serve, solve, train, verify
from hermes_agent.cli.common import FAULT, complain
from hermes_agent.errors import HermesError

app = typer.Typer(
    help="Checks mathematics step by step in Lean 4, and solves problems with a model whose steps it checks.",
    epilog="Exit status: 0 fine, 1 a step was refuted, 2 bad input or a fault, 3 verify could not decide.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
# A step or a problem may start with a minus sign.
_FREE_TEXT = {"ignore_unknown_options": True}
app.command(context_settings=_FREE_TEXT)(verify.verify)
app.command()(check.check)
app.command(context_settings=_FREE_TEXT)(solve.solve)
app.command()(benchmark.benchmark)
app.command()(scaling.scaling_curve)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.add_typer(data.app, name="data")
app.command()(train.train)
app.command()(calibrate.calibrate)
app.command()(doctor.doctor)


def main() -> None:
    # Imports make many objects and no garbage, and collecting during them and at exit costs a tenth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # A terminal that has no ✓ still gets its result.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except HermesError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:
        # Python's own status for a crash is 1, which here would mean that a step was refuted.
        traceback.print_exc()
    sys.exit(FAULT)
