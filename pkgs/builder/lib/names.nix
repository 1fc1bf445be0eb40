# Functions on the names of Python packages.
{ lib }:
rec {
  /**
    Normalises a package's name, as PEP 503 does.

    # Type

    ```
    normalise :: String -> String
    ```

    # Example

    ```nix
    normalise "Typing_Extensions"
    => "typing-extensions"
    ```
  */
  normalise =
    name: lib.concatStringsSep "-" (lib.filter lib.isString (builtins.split "[-_.]+" (lib.toLower name)));

  /**
    The normalised name of the package that a derivation builds.

    # Type

    ```
    nameOf :: Derivation -> String
    ```

    # Example

    ```nix
    nameOf (pkgs.runCommand "PyYAML-6.0.2" { } "")
    => "pyyaml"
    ```
  */
  nameOf = drv: normalise (lib.getName drv);

  /**
    A package's name without its CUDA suffix. NVIDIA publishes one library under a name for each
    CUDA version, and those names form a family.

    # Type

    ```
    familyOf :: String -> String
    ```

    # Example

    ```nix
    familyOf "nvidia-cudnn-cu13"
    => "nvidia-cudnn"

    familyOf "numpy"
    => "numpy"
    ```
  */
  familyOf =
    name:
    let
      match = builtins.match "(.*)-cu[0-9]+" name;
    in
    if match == null then name else lib.head match;

  /**
    Whether one of the globs matches the whole text. Only `*` is special.

    # Type

    ```
    matchesAny :: [String] -> String -> Bool
    ```

    # Example

    ```nix
    matchesAny [ "torch" "nvidia-*" ] "nvidia-cublas"
    => true

    matchesAny [ "torch" "nvidia-*" ] "torchvision"
    => false
    ```
  */
  matchesAny =
    globs:
    let
      pattern = lib.concatMapStringsSep "|" (lib.replaceStrings [ "." "+" "*" ] [ "[.]" "[+]" ".*" ]) globs;
    in
    # Not every regular expression library accepts an empty pattern.
    text: if pattern == "" then globs != [ ] && text == "" else builtins.match pattern text != null;

  /**
    Those of `names` that `dependant` means when it needs a package of `family`. That is the one with
    the dependant's own CUDA suffix, or else the one with no suffix, or else all of the family.

    # Type

    ```
    ofFamily :: [String] -> String -> String -> [String]
    ```

    # Example

    ```nix
    ofFamily [ "nvidia-nccl-cu12" "nvidia-nccl-cu13" ] "nvidia-nvshmem-cu13" "nvidia-nccl"
    => [ "nvidia-nccl-cu13" ]

    ofFamily [ "numpy" "nvidia-nccl-cu12" "nvidia-nccl-cu13" ] "torch" "nvidia-nccl"
    => [ "nvidia-nccl-cu12" "nvidia-nccl-cu13" ]
    ```
  */
  ofFamily =
    names: dependant: family:
    let
      wholeFamily = lib.filter (name: familyOf name == family) names;
      cudaSuffix = lib.removePrefix (familyOf dependant) dependant;
    in
    if lib.elem (family + cudaSuffix) wholeFamily then
      [ (family + cudaSuffix) ]
    else if lib.elem family wholeFamily then
      [ family ]
    else
      wholeFamily;
}
