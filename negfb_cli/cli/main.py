"""The command group. Commands import what is heavy only when they run, so --help is quick."""

import click

from negfb_cli.base.refusal import Refusal
from negfb_cli.base.version import __version__

REFUSED = 2


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="negfb")
def negfb() -> None:
    """Run local learning rules from a YAML spec, and check them against theory."""


def main() -> None:
    try:
        negfb(prog_name="negfb")
    except Refusal as refusal:
        click.echo(f"error: {refusal}", err=True)
        raise SystemExit(REFUSED) from None
