"""`wheelmoor audit`: report, and change nothing."""

import argparse

from wheelmoor.core import settings
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.repair import command


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a directory or a file")
    settings.add_options(parser, settings.AUDIT)


def run(args: argparse.Namespace) -> int:
    command.audit(settings.parsed(args, settings.Settings), Renderer())
    return 0
