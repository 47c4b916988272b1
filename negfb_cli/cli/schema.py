"""negfb schema"""

import json
from pathlib import Path

import click

from negfb_cli.cli import options


@click.command()
@options.plugin_option
def schema(plugins: tuple[Path, ...]) -> None:
    """Print the JSON Schema of a spec, for editors.

    \b
    Example:
      negfb schema > negfb.schema.json
      # yaml-language-server: $schema=negfb.schema.json    (a spec's first line)
    """
    from negfb_cli.spec.schema import spec_schema

    options.load_plugins(plugins)
    click.echo(json.dumps(spec_schema(), indent=2))
