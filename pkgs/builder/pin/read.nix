# Reads a pin file, and picks its packages for one target: a system and a Python. The file format is described in
# docs/maintainers/formats.md. The attribute set at the end of this file documents the result.
{
  lib,
  pkgs,
  python,
}:
{
  file, # A path, or what importJSON makes of one.
  variant ? null, # One of a project's conflicting extras, or null for the default one.
  # For messages: the command that writes such a file.
  command ? "wheelmoor pin",
}:
let
  inherit (pkgs.stdenv) hostPlatform;
  system = hostPlatform.system + lib.optionalString (hostPlatform.isMusl or false) " with musl";
  pythonVersion = lib.removePrefix "python" python.libPrefix; # "3.13", or "3.14t" if it is free-threaded.

  commaSeparated = lib.concatStringsSep ", ";
  isParsed = file ? format;
  data = if isParsed then file else lib.importJSON file;
  label = if isParsed then "The pin" else toString file;

  # A variant has tables of its own, and shares the records of wheels and sources.
  defaultVariant = data.request.variant or null;
  tables = if variant == null || variant == defaultVariant then data else data.variants.${variant};
  variants =
    lib.optional (defaultVariant != null) defaultVariant
    ++ lib.attrNames (lib.filterAttrs (_: hasTarget) data.variants or { });
  hasTarget = tables: tables.targets ? ${system}.${pythonVersion};

  # To let git merge two pins, format 3 does not list what a local package, an extra or a group requires. Instead,
  # each required package has `required_by` and `only_for` in its own entry. `target` and `parts` rebuild the lists
  # from those, as `from_file` does in python/wheelmoor/builder/pin/layout.py.
  entries = tables.targets.${system}.${pythonVersion};
  namesWhere = isWanted: lib.attrNames (lib.filterAttrs (_: isWanted) entries);
  target = lib.mapAttrs (
    name: entry:
    if entry ? source && entry ? requires then
      entry // { requires = entry.requires ++ namesWhere (other: lib.elem name other.required_by or [ ]); }
    else
      entry
  ) entries;
  requested = lib.genAttrs [ "extras" "groups" ] (kind: lib.optionals isReadable data.request.${kind} or [ ]);
  namesOnlyFor = kind: name: namesWhere (entry: lib.elem "${kind}.${name}" entry.only_for or [ ]);
  parts =
    if data.format == 3 then
      lib.mapAttrs (kind: names: lib.genAttrs names (namesOnlyFor kind)) requested
      // {
        base = namesWhere (entry: !entry ? only_for);
      }
    else
      tables.parts.${system}.${pythonVersion} or null;

  tools = tables.tools.${system}.${pythonVersion} or { };
  isRelease = data.format == 1;

  damaged = damage: "${label} ${damage}. Restore it, or write it again with `${command}`.";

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
  recordOf =
    entry: if entry ? source then data.sources.${entry.source} or null else data.wheels.${entry.wheel or ""} or null;
  # The entries of a source's build requirements, or null if there is nothing to build.
  buildOf = entry: if entry ? source then tables.builds.${system}.${pythonVersion}.${entry.source} or null else null;

  damageInEntry =
    name: entry:
    let
      record = recordOf entry;
      key = entry.source or entry.wheel;
      isFetched = record.kind or "sdist" == "sdist";
      versionInFileName = lib.elemAt (builtins.split "-" entry.wheel) 2;
    in
    if record == null || !entry ? requires then
      "names a wheel for ${name} that it does not describe"
    else if isFetched && builtins.match "[0-9a-fA-F]{64}" (toString record.sha256 or "") == null then
      "has no valid `sha256` for ${key}"
    else if isFetched && !(record ? version && (record ? url || record ? path)) then
      "lacks the `version`, or the `path` or `url`, of ${key}"
    else if entry ? source && buildOf entry == null && !lib.hasSuffix ".whl" record.location or "" then
      "lacks what building ${name} requires"
    else if isRelease && name == data.name && entry ? wheel && !sameVersion versionInFileName then
      "says version ${data.version}, but pins ${entry.wheel}. Editing the version changes no wheel"
    else
      null;
  # A file's name may spell its version otherwise: 2024.01 for 2024.1.
  sameVersion = other: builtins.compareVersions other data.version == 0;

  damages =
    lib.optional (isRelease && !target ? ${data.name}) "has no wheel of ${data.name} itself"
    ++ lib.remove null (lib.mapAttrsToList damageInEntry target ++ lib.mapAttrsToList damageInEntry tools)
    ++ map (name: "lacks the `commit` of the model ${name}, or the `url` or `sha256` of one of its files") (
      lib.attrNames (lib.filterAttrs (_: model: !isWholeModel model) data.models or { })
    );
  isWholeModel =
    model: model ? commit && model ? files && lib.all (file: file ? url && file ? sha256) (lib.attrValues model.files);

  pythonsOn = system: lib.sort lib.versionOlder (lib.attrNames data.targets.${system});

  targetProblem =
    let
      subject = if isRelease then "${data.name} ${data.version}" else label;
      systems = lib.attrNames data.targets;
      pythons = lib.concatMap pythonsOn systems;
      repeated = option: values: lib.concatMapStringsSep " " (value: "${option} ${value}") (lib.unique values);
      systemOptions = repeated "--system" (systems ++ [ system ]);
      pythonOptions = repeated "--python" (pythons ++ [ pythonVersion ]);
      remedy =
        if !isRelease then
          [ "To add it, run: wheelmoor pin ${systemOptions} ${pythonOptions}" ]
        else if data.request ? systems || data.request ? pythons then
          [ "To add a target, run `wheelmoor pin` again with --system and --python for each that you want." ]
        else
          [ ]; # The pin was made for all targets, so pinning again would add none.
      isOld = lib.all (version: lib.versionOlder version "3.11") pythons;
    in
    lib.concatStringsSep "\n" (
      [ "${subject} has no wheel for Python ${pythonVersion} on ${system}. It has wheels for:" ]
      ++ map (system: "  ${system}: Python ${commaSeparated (pythonsOn system)}") systems
      ++ remedy
      ++ lib.optional isOld "Current nixpkgs has no Python 3.10 or older, so you must supply one: see docs/packages.md."
    );

  # A pinned package, as the rest of the builder knows it.
  packageOf =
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
      key = entry.source or entry.wheel; # Equal for two packages only if they come from the same file.
      file = entry.wheel or record.file or (baseNameOf record.location or name);
      license = record.license or null;
      license_hints = record.license_hints or [ ];
      # The URLs of nixpkgs' PyPI mirrors end in packages/source/, but `path` is relative to packages/. curl
      # resolves the `..`.
      url = record.url or "mirror://pypi/../${record.path}";
      source = if entry ? source then record else null; # Null for a wheel from an index.
      # Whether it has libraries that others can link, or null if the pin does not say. A package that is
      # built from source counts as having none, so that an edit of it rebuilds no other.
      libraries = if isBuilt then false else record.libraries or null;
      optional = record.optional or [ ]; # The packages that only its extras require.
      isLocal = record ? location;
      isEditable = record.editable or false || record.project or false;
      isDirectUrl = record ? url && !record ? index;
      # Whether its requirements are known only after its build back end has run. Format 2 does not record this, so
      # there it is assumed for every local package that is built from source.
      isDynamic = isBuilt && record ? location && record.dynamic or (data.format == 2);
      isDirect = entry.asked or false; # Whether the project's own requirements name it.
      buildRequirements = lib.optionalAttrs isBuilt (lib.mapAttrs packageOf (buildOf entry));
    };

  # The files that state a local package's requirements. Format 2 does not list them among its inputs.
  filesOfLocal =
    source:
    lib.optionals (source ? location) (
      if lib.hasSuffix ".whl" source.location then
        [ source.location ]
      else
        map (file: "${source.location}/${file}") [ "pyproject.toml" "setup.py" ]
    );

  isReadable = fileProblem == null;
  lacksTarget = isReadable && !hasTarget data;
  problem =
    if !isReadable then
      fileProblem
    else if lacksTarget then
      targetProblem
    else if variant != null && !lib.elem variant variants then
      "`variant` is ${builtins.toJSON variant}, but for Python ${pythonVersion} on ${system}, ${label} has ${
        if variants == [ ] then "no variants" else "only ${commaSeparated variants}"
      }."
    else if damages != [ ] then
      damaged (lib.head damages)
    else
      null;
in
{
  inherit
    data # The whole file.
    label # What messages call the pin.
    lacksTarget
    parts # The names of the packages that are always needed (`base`), and of those that each extra and group needs.
    problem # Why there is nothing to build, or null.
    requested # The names of the `extras` and `groups` that were pinned.
    ;
  # The root's name and version. Both are null for a project's pin.
  name = if isReadable && isRelease then data.name else null;
  version = if isReadable && isRelease then data.version else null;
  index = if isReadable then data.request.index or null else null;
  # The variants that this system and Python have.
  variants = lib.optionals (isReadable && !lacksTarget) variants;
  # The chosen variant, or null if it is the default one.
  otherVariant = if variant == defaultVariant then null else variant;
  # The Hugging Face models, each with its commit and files.
  models = lib.optionalAttrs isReadable data.models or { };
  hasTests = isReadable && data.has_tests or false;
  # The files that a project's pin was made from.
  madeFrom = lib.optionals isReadable (
    if data.format == 3 then
      lib.attrNames data.made_from.files or { }
    else
      lib.attrNames (lib.filterAttrs (_: input: input.kind != "absent") data.inputs or { })
      ++ lib.concatMap filesOfLocal (lib.attrValues data.sources or { })
  );
  # Paths and glob patterns of files that may make the pin stale by appearing or changing, such as uv.toml.
  watched = lib.optionals isReadable (
    data.made_from.watched or (lib.attrNames data.inputs or { } ++ [ "pyproject.toml" "uv.toml" ])
  );
  # Submodules that .gitmodules still names, but git no longer has. Nix can't tell them from ones that the
  # flake's source has left out.
  removedSubmodules = lib.optionals isReadable data.made_from.removed_submodules or [ ];
  # Whether uv manages the project, and not Poetry, PDM or a requirements file.
  isForUv =
    isReadable
    && lib.all (file: lib.elem (baseNameOf file) [ "pyproject.toml" "uv.lock" ]) (
      data.request.files or [ "" ]
      ++ lib.optional (data ? request.lock) data.request.lock
      ++ lib.concatLists (lib.attrValues data.request.group_files or { })
    );
  # The folder that uv ran in.
  folder = if isReadable && data ? request.files then data.request.folder or "." else null;
  # The names that `wheelmoor pin --without` left to the Python set.
  without = lib.optionals isReadable data.request.without or [ ];
  systems = lib.optionals isReadable (lib.attrNames data.targets);
  # The target's packages, by name.
  packages = lib.optionalAttrs (problem == null) (lib.mapAttrs packageOf target);
  # Further packages that are needed only to compile against those, such as nvcc for torch.
  tools = lib.optionalAttrs (problem == null) (lib.mapAttrs packageOf tools);

  # Every name that is pinned or required, on any target of any variant.
  allNames =
    let
      allTables = [ data ] ++ lib.attrValues data.variants or { };
      targetsIn = tables: lib.concatMap lib.attrValues (lib.attrValues tables.targets);
      namesIn = target: lib.attrNames target ++ lib.concatMap (entry: entry.requires or [ ]) (lib.attrValues target);
    in
    lib.concatMap namesIn (lib.concatMap targetsIn allTables);
}
