# Shell code that runs `steps` on the venv at $out. Each step is a method of EnvironmentSteps, in
# python/wheelmoor/builder/hook.py.
{
  lib,
  pkgs,
  hookPrograms,
  python,
}:
steps:
# A JSON file. Its key `environment` has the fields of python/wheelmoor/builder/environment/description.py.
file:
''
  ${hookPrograms}/wheelmoor-hook ${lib.concatStringsSep "," steps} \
    "environment=${file}" "prefix=$out" sitePackages=${python.sitePackages} \
    "python=$out/bin/${python.executable}" "store=$NIX_STORE" "NIX_BUILD_CORES=$NIX_BUILD_CORES" \
    ${lib.optionalString pkgs.stdenv.hostPlatform.isLinux "pythonVerifyStoreOnly=1"}
''
