{
  lib,
  callPackage,
  builder,
  torch,
  h5py,
  packaging,
  pytestCheckHook,
  pythonUnshadowHook,
  pythonVerifyImportsHook,

  # Builds upstream's tag and runs upstream's tests, in place of installing the wheel.
  fromSource ? false,
  version ? null,
  pins ? null,
  overrides ? _: _: { },
  # With fromSource: a tree to build in place of the tag, and whether to run the slow tests.
  src ? null,
  slowTests ? false,
}:
let
  tag = if version == null then "0.13.0" else version;

  problemWith =
    version:
    if lib.versionOlder version "0.6" && lib.versionAtLeast torch.version "2.13" then
      ''
        tensordict ${version} fails to import with torch ${torch.version}. This pair works, on Python 3.12 or older:
          tensordict.override { version = "0.5.0"; torch = pytorch-bin.override { version = "2.4.1"; }; }''
    else if lib.versionAtLeast version "0.15" && lib.versionOlder torch.version "2.11" then
      ''
        tensordict ${version} needs torch 2.11 or later, not ${torch.version}.
        tensordict 0.15.7 works with torch 2.16.0, and tensordict 0.5.0 with torch 2.4.1.''
    else if !fromSource && (src != null || slowTests) then
      "tensordict's `src` and `slowTests` apply only with `fromSource = true`."
    else if fromSource && pins != null then
      "tensordict's `pins` names wheels, so it does not apply with `fromSource = true`."
    else
      null;

  wheel =
    builder.buildRelease
      {
        inherit version;
        attribute = "tensordict";
        projects = [ "tensordict" ];
        directory = ./pins;
        defaultVersion = "0.15.7";
        provided = { inherit packaging torch; };
        problem = pin: if pin.version == null then null else problemWith pin.version;
      }
      {
        inherit overrides pins;
        doCheck = true;
        nativeCheckInputs = [
          h5py
          pytestCheckHook
        ];
        preCheck = "cp ${./test_installed.py} test_installed.py";
      };

  refuse = builder.refuse {
    pname = "tensordict";
    version = tag;
  };
in
if !fromSource then
  wheel
else if problemWith tag != null then
  refuse (problemWith tag)
else
  callPackage ./from-source.nix {
    inherit
      pythonUnshadowHook
      pythonVerifyImportsHook
      refuse
      slowTests
      src
      torch
      ;
    version = tag;
    facts = builder.factsFor { name = "tensordict"; };
  }
