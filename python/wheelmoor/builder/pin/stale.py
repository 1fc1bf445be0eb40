"""The one rule for whether a pin is stale: it no longer satisfies its project.

The check follows the project's requirements through the pinned packages. The pin is stale if a
requirement is not met, if the packages reached differ from those pinned, or if a pinned file does
not match the lock. Inputs whose effect only a resolver can tell, such as an index setting or a link
(a requirement's path or URL), are compared by digest.
"""

from collections.abc import Iterator, Mapping, Sequence

from wheelmoor.builder.pin import layout, locks, migrations, models, requirements
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.fit import Mismatch, TargetFit
from wheelmoor.builder.pin.pyproject import Part


class Comparison:
    """Compares a pin, as `layout.from_file` gives it, with the files that it was made from.

    `computed` has the Requires-Dist of local packages whose pyproject.toml does not state them.
    Raises Unreadable.
    """

    def __init__(self, pin: Table, files: Files, computed: Mapping[str, Sequence[str]]) -> None:
        self.pin, self.files = pin, files
        self.is_current_format = pin["format"] == layout.FORMAT
        self.request = pin["request"] if self.is_current_format else migrations.request(pin, files)
        self.computed = {name: list(map(requirements.parse, computed[name])) for name in computed}
        self.declared = Declared(files, self.request)
        groups = self.declared.usual_groups() if self.request.get("usual_groups") else []
        self.parts = [Part("extras", name) for name in self.request["extras"]]
        self.parts += [Part("groups", name) for name in sorted({*self.request["groups"], *groups})]
        names = [pin["request"].get("variant", ""), *pin.get("variants", ())]
        tables = [pin, *pin.get("variants", {}).values()]
        self._targets = [
            TargetFit(pin, self.declared, self.parts, self.computed, variant, system, python)
            for variant, own in zip(names, tables, strict=True)
            for system, pythons in own["targets"].items()
            for python in pythons
        ]
        self._of_targets = [
            mismatch for target in self._targets for mismatch in target.mismatches()
        ]

    def mismatches(self) -> list[Mismatch]:
        """Every mismatch, including those that the pin lists as `overruled`."""
        if self.is_current_format:
            found = [*self._of_targets, *self._of_digests(), *self._of_links(), *self._of_locks()]
        else:
            changes = migrations.changed_inputs(self.pin, self.files)
            found = [*(Mismatch(text, text) for text in changes), *self._of_targets]
        found += models.mismatches(models.listed(self.declared), self.pin.get("models", {}))
        return list({mismatch.key: mismatch for mismatch in found}.values())

    def not_overruled(self) -> list[Mismatch]:
        """The mismatches that make the pin stale: all but those that it lists as `overruled`."""
        overruled = set(self.pin.get("made_from", {}).get("overruled", ()))
        return [mismatch for mismatch in self.mismatches() if mismatch.key not in overruled]

    def digests(self) -> dict[str, dict[str, str]]:
        used = {p.path: p for target in self._targets for p in target.used_projects()}
        return self.declared.digests(self.parts, used.values())

    def links(self) -> dict[str, str]:
        """Maps the digest of each required path or URL to its package's name, or "" if unknown."""
        return {
            requirements.digest(link): name or ""
            for target in self._targets
            for link, name in target.links().items()
        }

    def _of_digests(self) -> Iterator[Mismatch]:
        old, new = self.pin["made_from"].get("settings", {}), self.digests()
        for name in sorted({*old, *new}):
            before, now = old.get(name, {}), new.get(name, {})
            for key in sorted({*before, *now}):
                is_changed = before.get(key) != now.get(key)
                if is_changed and not self.files.is_hidden(self.files.path(name)):
                    what = "an option" if key == "options" else f"`{key}`"
                    yield Mismatch(f"{name} {key}", f"{what} in {name} has changed")

    def _of_links(self) -> Iterator[Mismatch]:
        old, new = self.pin["made_from"].get("links", {}), self.links()
        is_complete = all(target.walk.is_complete for target in self._targets)
        changed = new.keys() - old.keys()
        if is_complete:  # Otherwise an old link may be in a file that could not be read.
            changed |= old.keys() - new.keys()
        for key in sorted(changed):
            if name := (old | new)[key]:
                yield Mismatch(f"link {name}", f"the path or URL of {name} has changed")
            else:  # The line is not quoted, as it may hold a login.
                yield Mismatch(
                    "link", "a line of the requirements has a new path or URL, or a typo"
                )

    def _of_locks(self) -> Iterator[Mismatch]:
        declared = self.declared
        records = {
            layout.record_key(entry): layout.record(self.pin, entry)
            for _, _, _, entries in layout.targets(self.pin)
            for entry in entries.values()
            if not layout.is_local(self.pin, entry)
        }
        present = [declared.lock] if declared.lock else []
        if declared.project and self.files.name(declared.project.path).endswith("pyproject.toml"):
            others = locks.beside(self.files, declared.root)
            present += [lock for lock in others if not lock.is_empty]
        is_added_to = declared.requirements_files or "group_files" in self.request
        for lock in {lock.path: lock for lock in present}.values():
            name = self.files.name(lock.path)
            is_unfollowed = self.request.get("lock", name) != name
            # A pinned package may be absent from the lock if requirements files add to the lock, or
            # if the pin was not made from this lock, which may then cover fewer groups.
            may_lack = is_unfollowed or is_added_to or "lock" not in self.request
            for key, record in sorted(records.items()):
                if may_lack and record["name"] not in lock:
                    continue
                if difference := lock.differs(record):
                    text = f"{name} {difference}"
                    if is_unfollowed:
                        yield Mismatch(name, text, "unfollowed")
                    else:
                        yield Mismatch(f"{name} {key}", text)
