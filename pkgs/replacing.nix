# For a package of ours that takes the place of nixpkgs' package of the same name. What built without the
# overlay must build with it, but an environment can't hold two builds of one package. Our tensordict brings
# pytorch-bin, for example, and nixpkgs' torchrl brings nixpkgs' torch. So torchrl keeps nixpkgs' tensordict.
{
  final,
  prev,
  name, # The attribute that both packages have.
}:
let
  # `final.lib` can't be used while the names in the set are still being worked out.
  inherit (builtins) any isAttrs mapAttrs;

  theirs = prev.${name};
  isOurs = package: package ? refusal && package.name == final.${name}.name;
  isTheirs = package: package.pname or null == name && !package ? refusal;

  # Whether a list has a package that can't be installed beside ours, or one that requires such a package.
  hasClash =
    clashes:
    any (
      package:
      isAttrs package
      && !isOurs package
      && any (module: isTheirs module || clashes module) ([ package ] ++ package.requiredPythonModules or [ ])
    );
in
# Each function takes `clashes`: given a package, whether ours brings another build of it.
{
  # The rest of the Python set. Each package there whose inputs clash with ours gets nixpkgs' instead.
  overrideDependants =
    clashes:
    mapAttrs (
      _: package:
      if
        package ? pythonModule
        && package ? override.__functionArgs.${name}
        && any (kind: hasClash clashes package.${kind} or [ ]) [
          "propagatedBuildInputs"
          "buildInputs"
          "nativeBuildInputs"
        ]
      then
        package.override { ${name} = theirs; }
      else
        package
    ) (if prev ? ${name} then removeAttrs prev [ name ] else { });

  # The list that `withPackages` gets, with nixpkgs' package in place of ours if the list clashes with it.
  # A package of ours that the user has overridden stays.
  replaceInList =
    clashes: packages:
    map (
      package:
      if prev ? ${name} && isOurs package && hasClash clashes packages && package.drvPath == final.${name}.drvPath then
        theirs
      else
        package
    ) packages;
}
