"""Which files of a model to pin. Many have the same weights in five formats or more."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.wording import some

_TORCH = r"(diffusion_|open_clip_|adapter_)?(pytorch_)?model(-\d+-of-\d+)?"
_ONNX = r"model|encoder_model|decoder_(with_past_)?model(_merged)?"
_LOADED_BY_DEFAULT = (
    (
        rf"{_TORCH}\.safetensors(\.index\.json|-\d+-of-\d+\.safetensors)?",
        rf"{_TORCH}\.bin(\.index\.json)?",
    ),
    (rf"({_ONNX})\.onnx([._]data(_\d+)?)?",),
)
"""The names that transformers, diffusers, timm and optimum look for, from the best format on.

In one group, each folder gets the best that it has: sentence-transformers keeps some layers in
folders of their own, and those may have only a `.bin` file.
"""
_WEIGHTS = re.compile(
    r"\.(safetensors|bin|pt|pth|ckpt|onnx([._]data(_\d+)?)?|gguf|h5|keras|tflite|pb|msgpack|ot|npz"
    r"|mlmodel|nemo|pdparams|pdiparams)(\.index\.json)?$"
)
_LARGEST_OTHER_FILE = 64 << 20
"""A larger one is taken for weights in an unknown format. Gemma's tokenizer has half of this."""
_MEDIA = re.compile(r"\.(png|jpe?g|gif|svg|webp|mp[34]|wav|flac|ogg|pdf|ipynb)$", re.IGNORECASE)
_FROM_TRAINING = re.compile(r"(^|/)(\.|runs/|checkpoint-\d+/|training_args\.bin$)")


def matching(model: str, sizes: Mapping[str, int], patterns: Sequence[str]) -> list[str]:
    """The patterns are those of huggingface_hub's `allow_patterns`."""
    chosen: set[str] = set()
    for pattern in patterns:
        glob = f"{pattern}*" if pattern.endswith("/") else pattern
        found = [path for path in sizes if path == pattern or fnmatchcase(path, glob)]
        if not found:
            raise WheelmoorError(
                f"the model {model} has no file that matches {pattern!r}. Correct its `files`. It "
                f"has {some(sorted(sizes), 20)}."
            )
        chosen.update(found)
    return sorted(chosen)


def usual(model: str, sizes: Mapping[str, int]) -> list[str]:
    """One set of weights, with the settings, tokenizers and code that go with it."""
    files = [path for path in sizes if not (_MEDIA.search(path) or _FROM_TRAINING.search(path))]
    weights = {path for path in files if _WEIGHTS.search(path) or sizes[path] > _LARGEST_OTHER_FILE}
    chosen = _loaded_by_default(weights) or _only_choice(model, weights)
    # A folder such as onnx/ has its own copies of the settings.
    unused = set(map(_folder, weights)) - set(map(_folder, chosen)) - {PurePosixPath()}
    unused -= {folder for path in chosen for folder in PurePosixPath(path).parents}
    others = {path for path in files if unused.isdisjoint(PurePosixPath(path).parents)} - weights
    return sorted(chosen | others)


def _loaded_by_default(weights: set[str]) -> set[str]:
    for formats in _LOADED_BY_DEFAULT:
        chosen: set[str] = set()
        for pattern in formats:
            served = set(map(_folder, chosen))
            named = {path for path in weights if re.fullmatch(pattern, PurePosixPath(path).name)}
            chosen |= {path for path in named if _folder(path) not in served}
        if chosen:
            return chosen
    return set()


def _only_choice(model: str, weights: set[str]) -> set[str]:
    if len(weights) > 1:
        raise WheelmoorError(
            f"the model {model} has several files of weights, and none that loaders take by "
            f"default: {some(sorted(weights), 20)}. Name the files that you need, as in "
            f'{{ name = "{model}", files = ["*.json", "{min(weights)}"] }}.'
        )
    return weights


def _folder(path: str) -> PurePosixPath:
    return PurePosixPath(path).parent
