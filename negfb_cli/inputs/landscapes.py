"""Cost landscapes, on which search rules move."""

from negfb_cli.base.settings import Count, Settings


class Landscape(Settings):
    dimensions: Count = 1
