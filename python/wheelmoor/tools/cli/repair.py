"""`wheelmoor repair`: plans the edits to ELF files, and then refuses them or writes them."""

import argparse

from wheelmoor.core import settings
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.repair import command


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a directory or a file")
    settings.add_options(parser, settings.REPAIR)


def run(args: argparse.Namespace) -> int:
    command.repair(settings.parsed(args, settings.Settings), Renderer())
    return 0
