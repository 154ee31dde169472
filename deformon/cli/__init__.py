"""The command line: it parses options, calls the library and prints.

Each command is `command` in the module of its name. Those modules import the library inside
their functions, so that `--help` does not wait for it.
"""

import io
import sys
from importlib import import_module
from typing import Any

import click

from deformon import __version__
from deformon.cli.options import LANGUAGE
from deformon.language import printable, text
from deformon.survey.errors import DeformonError

_COMMANDS = ["compare", "series", "classify", "study", "inspect", "example"]
_BAD_INPUT = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DeformonError as raised:
            error = raised
        except MemoryError:
            error = DeformonError("out_of_memory")
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        lang = ctx.meta.get(LANGUAGE, "en")
        message = text("error.lead", lang, message=error.worded(lang, "command line"))
        click.echo(printable(message), err=True)
        ctx.exit(_BAD_INPUT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="deformon %(version)s")
def main() -> None:
    """Deformation monitoring: which points moved between epochs of adjusted coordinates."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
