"""Whether a framework's wheel has code that each card can run."""

import re

from wheelmoor.tools.doctor import probe
from wheelmoor.tools.doctor.finding import DoctorFinding
from wheelmoor.tools.doctor.packages import Framework

# This is the lowest compute capability that each major release of CUDA supports. It is used for a
# wheel that does not list its kernels.
_OLDEST_CARD = {11: (3, 5), 12: (5, 0), 13: (7, 5)}
_TARGET = re.compile(r"\b(sm|compute)_(\d+)(\d)([af]?)\b")


def examine(python: str, package: Framework, cards: tuple[probe.Card, ...]) -> list[DoctorFinding]:
    if not package.cuda or not cards:
        return []
    findings, listed = [], package.kernels
    if package.name == "torch":
        try:
            listed = probe.torch_kernels(python, package.directory.parent)
        except probe.ProbeError as error:
            message = f"its kernels are not known: a process that imported it {error}"
            findings.append(
                DoctorFinding.problem("torch", message, "Fix `import torch`, if it fails.")
            )

    if targets := [(int(found[2]), int(found[3])) for found in _TARGET.finditer(listed)]:
        oldest, has = min(targets), f"it has {listed}"
        forms = {card: _forms(listed, card.capability) for card in cards}
    else:
        oldest = _OLDEST_CARD.get(package.cuda[0], (0, 0))
        has = f"its CUDA needs capability {oldest[0]}.{oldest[1]}"
        forms = {card: {"sm"} if card.capability >= oldest else set() for card in cards}

    if lacking := [card for card in forms if not forms[card]]:
        message = f"{package} has no kernels for {', '.join(map(str, lacking))}: {has}"
        age = "an older" if lacking[0].capability < oldest else "a newer"
        remedy = f"Choose a release of {package.name} for {age} CUDA."
        findings.append(
            DoctorFinding.problem("cards", message, remedy, fatal=len(lacking) == len(forms))
        )
    if slow := [card for card in forms if forms[card] == {"compute"}]:
        message = (
            f"{package} has only PTX for {', '.join(map(str, slow))}, which the driver compiles "
            f"on first use, slowly: {has}"
        )
        remedy = f"Choose a release of {package.name} that has kernels for that card."
        findings.append(DoctorFinding.problem("cards", message, remedy))
    return findings


def _forms(listed: str, card: tuple[int, int]) -> set[str]:
    """Which of the wheel's code the card runs: `sm` is machine code, and `compute` is PTX."""
    forms = set()
    for form, major, minor, suffix in _TARGET.findall(listed):
        target = int(major), int(minor)
        if suffix == "a":  # It uses features of that one architecture.
            runs = card == target
        elif form == "sm" or suffix == "f":  # Code marked `f` uses the features of one family.
            runs = card >= target and card[0] == target[0]
        else:
            runs = card >= target
        if runs:
            forms.add(form)
    return forms
