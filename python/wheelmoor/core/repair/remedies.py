"""Adds to repair's problems what can be done about them."""

import os
from collections.abc import Sequence

from wheelmoor.core import advice, essential
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.repair import messages
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.tree import Tree


def added(
    problems: Sequence[Finding], tree: Tree, package: str, site: str
) -> tuple[list[Finding], list[Suggestion]]:
    """The problems with their remedies, and the settings that would get past them.

    To allow a library to be missing is suggested only if no extension or command needs it.
    Otherwise the package would build and not work.
    """
    if not problems:
        return [], []
    in_use = tree.linked_by(essential.entry_files(tree))
    missing = [p for p in problems if p.kind == "missing-library" and not p.remedies]
    needed = {p.library for p in missing if p.file in in_use or p.file not in tree.files}
    optional = sorted({p.library for p in missing} - needed)
    for_needed = advice.for_libraries(needed, package, site)
    for_optional = advice.for_libraries(optional, package, site)

    def with_remedy(problem: Finding) -> Finding:
        if problem not in missing:
            return problem
        if problem.library in needed:
            remedies = (Remedy("libraries-needed"), *for_needed.remedies)
        else:
            remedies = (Remedy("libraries-optional"), *for_optional.remedies)
            remedies += (Remedy("allow-missing"),)
        return problem._replace(remedies=remedies)

    with_own_remedy = [
        p.library for p in problems if p.kind == "missing-library" and p not in missing
    ]
    allowed = [("allow_missing", os.path.basename(name)) for name in (*optional, *with_own_remedy)]
    suggestions = [*for_needed.suggestions, *allowed, *sorted(messages.suggestions(problems))]
    return list(map(with_remedy, problems)), suggestions
