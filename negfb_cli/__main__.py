"""`python -m negfb_cli` is the command, without need of a PATH. Job scripts call it so."""

from negfb_cli.cli.main import main

main()
