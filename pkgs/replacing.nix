# For a package of ours that takes the place of one of nixpkgs'. What built without the overlay must
# build with it, but Python can't hold two builds of one project. So wherever ours would bring a
# second build of something, nixpkgs' own package stays.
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

  # Whether one of the packages beside ours, or a requirement of theirs, can't go with ours.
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
  # The rest of the set, in which each of nixpkgs' dependants with such a clash keeps nixpkgs' package.
  dependants =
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

  # The same for the list that `withPackages` gets. A user's own variant of ours is never exchanged.
  exchange =
    clashes: packages:
    map (
      package:
      if prev ? ${name} && isOurs package && hasClash clashes packages && package.drvPath == final.${name}.drvPath then
        theirs
      else
        package
    ) packages;
}
