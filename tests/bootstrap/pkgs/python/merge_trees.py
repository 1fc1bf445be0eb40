"""Usage: merge_trees.py OUT TREE... Links the trees into one, as nixpkgs' buildEnv does."""

import filecmp
import os
import sys
from pathlib import Path


def merge(target: Path, sources: list[Path], top: bool = False) -> None:
    if len(sources) == 1 and not top:
        target.symlink_to(sources[0])
    elif all(source.is_dir() for source in sources):
        target.mkdir()
        names = {entry.name for source in sources for entry in source.iterdir()}
        # nixpkgs drops whatever is named `log`, in any folder that it merges.
        for name in sorted(names - {"nix-support", "log"}):
            merge(target / name, [source / name for source in sources if (source / name).exists()])
    else:
        for other in sources[1:]:
            if not filecmp.cmp(sources[0], other, False):
                print(f"collision between `{sources[0]}' and `{other}'", file=sys.stderr)
                if not os.getenv("ignoreCollisions"):  # noqa: SIM112
                    sys.exit(1)
        target.symlink_to(sources[0])


out, *trees = map(Path, sys.argv[1:])
merge(out, trees, top=True)
