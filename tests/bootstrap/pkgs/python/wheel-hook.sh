# `pyproject = true` and `format = "wheel"`: get a wheel into dist/, check it, install it, keep it.
# shellcheck shell=bash disable=SC2034,SC2154
wheelUnpackPhase() {
    mkdir dist
    cp "$src" "dist/$(stripHash "$src")"
}

pypaBuildPhase() {
    runHook preBuild
    PYTHONPATH=$PYTHONPATH:@tools@ @interpreter@ -m build --no-isolation --wheel --outdir dist
    runHook postBuild
}

pythonRuntimeDepsCheckPhase() {
    @interpreter@ @checkRequirements@ @tools@ dist/*.whl
}

pypaInstallPhase() {
    runHook preInstall
    PYTHONPATH=@tools@ @interpreter@ -m installer --prefix "$out" dist/*.whl
    export PYTHONPATH=$out/@sitePackages@:$PYTHONPATH
    runHook postInstall
}

pythonMetadataCheckPhase() {
    local found=("$out"/@sitePackages@/*-"$version".dist-info)
    ((${#found[@]})) || { echo "the installed metadata is not of version $version" >&2 && return 1; }
}

pythonOutputDistPhase() { mv dist "$dist"; }

if [[ -n $wheelIsGiven ]]; then
    unpackPhase=${unpackPhase:-wheelUnpackPhase}
else
    buildPhase=${buildPhase:-pypaBuildPhase}
    [[ -n ${dontCheckPythonMetadata-} ]] || appendToVar preDistPhases pythonMetadataCheckPhase
fi
installPhase=${installPhase:-pypaInstallPhase}
[[ -n ${dontCheckRuntimeDeps-} ]] || appendToVar preInstallPhases pythonRuntimeDepsCheckPhase
appendToVar preFixupPhases pythonOutputDistPhase
