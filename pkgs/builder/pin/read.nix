# Reads a pin file and picks the wheels for one system and interpreter.
#
# The result has `problem`: null, or why there is nothing to build. `name` and `version` are null for
# a whole project's pin. `wheels` has each member's file and requirements, and `tools` the same for
# the wheels that only compiling against them takes. A member that is built has a `source`, and
# `buildWheels`: what building it requires. `asked` has the extras and groups that were pinned, and
# `parts` the members that the base and each of those need.
{
  lib,
  pkgs,
  python,
}@given:
{
  file, # A path, or what importJSON makes of one.
  variant ? null, # One of a project's conflicting extras, or null for the default one.
  # For messages: the command that writes such a file.
  command ? "wheelmoor pin",
}:
let
  inherit (pkgs.stdenv) hostPlatform;
  system = hostPlatform.system + lib.optionalString (hostPlatform.isMusl or false) " with musl";
  python = lib.removePrefix "python" given.python.libPrefix; # "3.13", or "3.14t" if it is free-threaded.

  list = lib.concatStringsSep ", ";
  isParsed = file ? format;
  data = if isParsed then file else lib.importJSON file;
  label = if isParsed then "The pin" else toString file;

  # A variant has tables of its own, and shares the records of wheels and sources.
  defaultVariant = data.request.variant or null;
  tables = if variant == null || variant == defaultVariant then data else data.variants.${variant};
  variants =
    lib.optional (defaultVariant != null) defaultVariant
    ++ lib.attrNames (lib.filterAttrs (_: other: other.targets ? ${system}.${python}) data.variants or { });

  # In format 3, each entry says who needs it: see python/wheelmoor/builder/pin/layout.py.
  entries = tables.targets.${system}.${python};
  namesWhere = isWanted: lib.attrNames (lib.filterAttrs (_: isWanted) entries);
  target = lib.mapAttrs (
    name: entry:
    if entry ? source && entry ? requires then
      entry // { requires = entry.requires ++ namesWhere (other: lib.elem name other.required_by or [ ]); }
    else
      entry
  ) entries;
  asked = lib.genAttrs [ "extras" "groups" ] (kind: lib.optionals readable data.request.${kind} or [ ]);
  parts =
    if data.format == 3 then
      lib.mapAttrs (
        kind: names: lib.genAttrs names (name: namesWhere (entry: lib.elem "${kind}.${name}" entry.only_for or [ ]))
      ) asked
      // {
        base = namesWhere (entry: !entry ? only_for);
      }
    else
      tables.parts.${system}.${python} or null;

  tools = tables.tools.${system}.${python} or { };
  isRelease = data.format == 1;

  damaged = fault: "${label} ${fault}. Restore it, or write it again with `${command}`.";

  fileProblem =
    if !(isParsed || builtins.isPath file || lib.isString file || lib.isDerivation file) then
      "`pins` must be the path of a pin file, such as ./pins.json."
    else if !isParsed && !builtins.pathExists file then
      "The pin file ${label} does not exist. In a flake, `git add` it."
    else if !isParsed && (import ./systems.nix).hasConflicts file then
      "${label} has conflict markers. Run `nix run .#pin`, which repairs it and keeps its options."
    else if !lib.isAttrs data || !data ? format then
      "${label} is not a pin file: it has no `format`. Write one with `${command}`."
    else if !lib.elem data.format [ 1 2 3 ] then
      ''
        ${label} is in format ${builtins.toJSON data.format}, and this wheelmoor reads formats 1 to 3.
        Update wheelmoor, or write the file again with `${command}`.''
    else if !(lib.isAttrs data.targets or null && lib.isAttrs data.wheels or null) then
      damaged "lacks `targets` or `wheels`"
    else if isRelease && !(lib.isString data.name or null && lib.isString data.version or null) then
      damaged "lacks `name` or `version`"
    else
      null;

  # The record of an entry's wheel or source.
  recordOf = entry: if entry ? source then data.sources.${entry.source} or null else data.wheels.${entry.wheel or ""} or null;
  buildOf = entry: if entry ? source then tables.builds.${system}.${python}.${entry.source} or null else null;

  entryFault =
    name: entry:
    let
      record = recordOf entry;
      key = entry.source or entry.wheel;
      isFetched = record.kind or "sdist" == "sdist";
      inFileName = lib.elemAt (builtins.split "-" entry.wheel) 2;
    in
    if record == null || !entry ? requires then
      "names a wheel for ${name} that it does not describe"
    else if isFetched && builtins.match "[0-9a-fA-F]{64}" (toString record.sha256 or "") == null then
      "has no valid `sha256` for ${key}"
    else if isFetched && !(record ? version && (record ? url || record ? path)) then
      "lacks the `version`, or the `path` or `url`, of ${key}"
    else if entry ? source && buildOf entry == null && !lib.hasSuffix ".whl" record.location or "" then
      "lacks what building ${name} requires"
    else if isRelease && name == data.name && entry ? wheel && !sameVersion inFileName then
      "says version ${data.version}, but pins ${entry.wheel}. Editing the version changes no wheel"
    else
      null;
  # A file's name may spell its version otherwise: 2024.01 for 2024.1.
  sameVersion = other: builtins.compareVersions other data.version == 0;

  faults =
    lib.optional (isRelease && !target ? ${data.name}) "has no wheel of ${data.name} itself"
    ++ lib.remove null (lib.mapAttrsToList entryFault target ++ lib.mapAttrsToList entryFault tools)
    ++ map (name: "lacks the `commit` of the model ${name}, or the `url` or `sha256` of one of its files") (
      lib.attrNames (lib.filterAttrs (_: model: !isWholeModel model) data.models or { })
    );
  isWholeModel =
    model: model ? commit && model ? files && lib.all (file: file ? url && file ? sha256) (lib.attrValues model.files);

  pythonsOn = system: lib.sort lib.versionOlder (lib.attrNames data.targets.${system});

  options = name: wanted: present: lib.concatMapStringsSep " " (value: "--${name} ${value}") (lib.unique (present ++ [ wanted ]));

  noTarget = lib.concatStringsSep "\n" (
    [
      "${
        if isRelease then "${data.name} ${data.version}" else label
      } has no wheel for Python ${python} on ${system}. It has wheels for:"
    ]
    ++ map (system: "  ${system}: Python ${list (pythonsOn system)}") (lib.attrNames data.targets)
    ++ lib.optional (!isRelease || data.request ? systems || data.request ? pythons) (
      if isRelease then
        "To add a target, run `wheelmoor pin` again with --system and --python for each that you want."
      else
        "To add it, run: wheelmoor pin ${options "system" system (lib.attrNames data.targets)} ${
          options "python" python (lib.concatMap pythonsOn (lib.attrNames data.targets))
        }"
    )
    ++ lib.optional (lib.all (v: lib.versionOlder v "3.11") (
      lib.concatMap pythonsOn (lib.attrNames data.targets)
    )) "Current nixpkgs has no Python 3.10 or older, so you must supply one: see docs/packages.md."
  );

  describe =
    name: entry:
    let
      record = recordOf entry;
      isBuilt = buildOf entry != null;
    in
    {
      inherit name isBuilt;
      inherit (entry) requires;
      inherit (record) sha256;
      version = record.version or "0";
      key = entry.source or entry.wheel;
      file = entry.wheel or record.file or (baseNameOf record.location or name);
      license = record.license or null;
      license_hints = record.license_hints or [ ];
      # nixpkgs' PyPI mirrors end in packages/source/, and curl folds the `..`.
      url = record.url or "mirror://pypi/../${record.path}";
      source = if entry ? source then record else null;
      # Whether it holds libraries that others can link. What is built from source offers none, so
      # that changing it rebuilds no other. An older pin does not say.
      libraries = if isBuilt then false else record.libraries or null;
      optional = record.optional or [ ];
      isLocal = record ? location;
      isEditable = record.editable or false || record.project or false;
      isDirectUrl = record ? url && !record ? index;
      # Whether only its back end can tell what it requires. A pin of format 2 does not say.
      isDynamic = isBuilt && record ? location && record.dynamic or (data.format == 2);
      isAsked = entry.asked or false;
      buildWheels = lib.optionalAttrs isBuilt (lib.mapAttrs describe (buildOf entry));
    };

  filesOfLocal =
    source:
    lib.optionals (source ? location) (
      if lib.hasSuffix ".whl" source.location then
        [ source.location ]
      else
        map (file: "${source.location}/${file}") [ "pyproject.toml" "setup.py" ]
    );

  readable = fileProblem == null;
  lacksTarget = readable && !data.targets ? ${system}.${python};
  problem =
    if !readable then
      fileProblem
    else if lacksTarget then
      noTarget
    else if variant != null && !lib.elem variant variants then
      "`variant` is ${builtins.toJSON variant}, but for Python ${python} on ${system}, ${label} has ${
        if variants == [ ] then "no variants" else "only ${list variants}"
      }."
    else if faults != [ ] then
      damaged (lib.head faults)
    else
      null;
in
{
  inherit
    asked
    data
    label
    lacksTarget
    parts
    problem
    readable
    ;
  name = if readable && isRelease then data.name else null;
  version = if readable && isRelease then data.version else null;
  index = if readable then data.request.index or null else null;
  # The variants that this system and Python have.
  variants = lib.optionals (readable && !lacksTarget) variants;
  otherVariant = if variant == defaultVariant then null else variant;
  # The Hugging Face models, each with its commit and files.
  models = lib.optionalAttrs readable data.models or { };
  hasTests = readable && data.has_tests or false;
  # The files that a project's pin was made from, and those that would matter if they appeared.
  madeFrom = lib.optionals readable (
    if data.format == 3 then
      lib.attrNames data.made_from.files or { }
    else
      lib.attrNames (lib.filterAttrs (_: input: input.kind != "absent") data.inputs or { })
      ++ lib.concatMap filesOfLocal (lib.attrValues data.sources or { })
  );
  watched = lib.optionals readable (
    data.made_from.watched or (lib.attrNames data.inputs or { } ++ [ "pyproject.toml" "uv.toml" ])
  );
  # Paths that .gitmodules still names. In a flake's source, they look like those that were left out.
  removedSubmodules = lib.optionals readable data.made_from.removed_submodules or [ ];
  # Whether uv manages the project, and not Poetry, PDM or a requirements file.
  isForUv =
    readable
    && lib.all (file: lib.elem (baseNameOf file) [ "pyproject.toml" "uv.lock" ]) (
      data.request.files or [ "" ]
      ++ lib.optional (data ? request.lock) data.request.lock
      ++ lib.concatLists (lib.attrValues data.request.group_files or { })
    );
  # The folder that uv ran in.
  folder = if readable && data ? request.files then data.request.folder or "." else null;
  # What the user left to the Python set.
  without = lib.optionals readable data.request.without or [ ];
  systems = lib.optionals readable (lib.attrNames data.targets);
  wheels = lib.optionalAttrs (problem == null) (lib.mapAttrs describe target);
  tools = lib.optionalAttrs (problem == null) (lib.mapAttrs describe tools);

  # Every project that is pinned or required, on any target.
  mentions = lib.concatMap (
    target: lib.attrNames target ++ lib.concatMap (entry: entry.requires or [ ]) (lib.attrValues target)
  ) (lib.concatMap (tables: lib.concatMap lib.attrValues (lib.attrValues tables.targets)) (
    [ data ] ++ lib.attrValues data.variants or { }
  ));
}
