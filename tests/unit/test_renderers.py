"""Every renderer can word every remedy, and in terms that its own users know."""

import ast
import re
from pathlib import Path

import pytest
import wheelmoor
from wheelmoor.builder.verdict.advice import ProjectRenderer, ReleaseRenderer, Uv2nixRenderer
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.renderer import HookRenderer, Renderer, usual_sentences
from wheelmoor.tools.venv.renderer import VenvRenderer

PACKAGE = Path(wheelmoor.__file__).parent
IN_NIX = [HookRenderer(), ReleaseRenderer(), ProjectRenderer([]), Uv2nixRenderer([])]
RENDERERS = [Renderer(), VenvRenderer(), *IN_NIX]


def name_of(renderer):
    return type(renderer).__name__


def made_in(folder):
    """Each remedy that the code in this folder can make."""
    for file in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Remedy", "Remedy.of"):
                key, *_ = node.args
                if isinstance(key, ast.Constant):
                    yield Remedy.of(key.value, **{word.arg: "exclude" for word in node.keywords})


@pytest.mark.parametrize("renderer", RENDERERS, ids=name_of)
def test_each_remedy_has_its_words(renderer):
    remedies = [*made_in("core"), *made_in("builder")]
    if isinstance(renderer, VenvRenderer):
        remedies += made_in("tools")
    assert len(remedies) > 50
    for remedy in remedies:
        assert re.fullmatch(r"[^{}\n]+", renderer.remedies([remedy], "demo")), remedy


def test_no_sentence_is_unused():
    sentences = [usual_sentences(), *(renderer.sentences for renderer in RENDERERS)]
    fields = re.findall(r"\{([\w-]+)", " ".join(text for one in sentences for text in one.values()))
    used = {remedy.key for remedy in made_in(".")} | set(fields)
    assert {key for one in sentences for key in one} <= used


@pytest.mark.parametrize("renderer", IN_NIX, ids=name_of)
def test_a_build_names_no_option_of_the_command(renderer):
    words = renderer.remedies(made_in("core")).replace("patchelf --replace-needed", "")
    assert not re.findall(r"\s--[a-z-]+|`wheelmoor repair`", words)


@pytest.mark.parametrize("renderer", [ProjectRenderer([]), VenvRenderer()], ids=name_of)
def test_a_project_gets_no_advice_that_is_for_a_maintainer(renderer):
    # The verdict adds excuses, and `then-repair`, only for a package that is checked alone.
    alone = ("excuse-", "then-repair", "absent-requirement")
    remedies = [one for one in made_in("core/verify") if not one.key.startswith(alone)]
    words = renderer.remedies(remedies, "demo")
    assert not re.findall(r"wheelRepairHook|buildInputs|check inputs|wheelmoor audit", words)


def test_a_detail_stays_text():
    remedy = Remedy.of("own-module-missing", module="{timeout}{0}{")
    assert Renderer().remedies([remedy]).startswith("{timeout}{0}{ would be")
