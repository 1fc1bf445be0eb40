# Shell code that imports each of `members` in the environment at $out, which links them together.
{
  lib,
  pkgs,
  program, # The hooks' wheelmoor.
  python,
}:
{
  members,
  # Projects that the resolver did not choose. Only requirements on these are checked.
  unsettled ? [ ],
}:
''
  company=()
  for member in ${toString members}; do
    if [[ -f $member/nix-support/deferred-imports.json ]]; then
      company+=("--company=$member/nix-support/deferred-imports.json")
    fi
  done
  if ((''${#company[@]})); then
    ${program} verify --nix --merged "--site=$out/${python.sitePackages}" "''${company[@]}" \
      ${lib.escapeShellArgs (map (name: "--unsettled=${name}") unsettled)} \
      "--python=$out/bin/${python.executable}" "--jobs=''${NIX_BUILD_CORES:-1}" \
      ${lib.optionalString pkgs.stdenv.hostPlatform.isLinux ''--store-only "--store=$NIX_STORE"''}
  fi
''
