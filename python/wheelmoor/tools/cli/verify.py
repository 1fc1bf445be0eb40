"""`wheelmoor verify`: import installed modules, each in a fresh process."""

import argparse

from wheelmoor.core import settings
from wheelmoor.core.errors import UsageError
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.verify import command


def configure(parser: argparse.ArgumentParser) -> None:
    settings.add_options(parser, settings.VERIFY)


def run(args: argparse.Namespace) -> int:
    if not args.site:
        raise UsageError("name the package's site-packages with --site")
    command.verify(settings.parsed(args, settings.Settings), Renderer())
    return 0
