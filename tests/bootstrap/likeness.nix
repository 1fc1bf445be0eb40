# Ways in which the stand-in must behave like nixpkgs, because our tests would mislead otherwise.
{
  pkgs ? import <nixpkgs> { },
}:
let
  ps = pkgs.python313.pkgs;
  check = name: attrs: script: pkgs.runCommandCC name attrs "${script}\ntouch $out";
  system = (import ../../pkgs/builder { inherit pkgs; }).systemLibraries;
  libraries = system.usual ++ system.named [ "libpq" "portaudio" "unixodbc" "zbar" ];
  application =
    attrs:
    ps.buildPythonPackage (
      {
        version = "1";
        dontUnpack = true;
      }
      // attrs
    );
in
{
  linker = check "the-linker-follows-search-paths" { } ''
    mkdir inner outer
    cc -shared -xc - -o inner/libinner.so <<<'int inner(void) { return 0; }'
    cc -shared -xc - -o outer/libouter.so -Linner -linner -Wl,-rpath,$PWD/inner \
      <<<'int inner(void); int outer(void) { return inner(); }'
    cc -xc - -o main -Louter -louter -Wl,-rpath,$PWD/outer \
      <<<'int outer(void); int main(void) { return outer(); }'
    ./main
    ldd main | grep inner/libinner.so
  '';

  hardening = check "a-format-must-be-a-literal" { } ''
    if cc -c -xc - 2>said <<<$'#include <stdio.h>\nvoid say(char *text) { printf(text); }'; then exit 1; fi
    grep -F Werror=format-security said
  '';

  fixup = check "fixup-moves-and-compresses-files" { } ''
    mkdir -p $out/{doc,man,sbin,lib/systemd/user}
    touch $out/{doc/a,man/a.1,sbin/a,lib/systemd/user/a}
    fixupPhase
    ls $out/{share/doc/a,share/man/a.1.gz,bin/a,share/systemd/user/a}
  '';

  loader = check "the-loader-finds-glibc" { } ''
    cc -xc - -o main -Wl,--no-as-needed -lm <<<'int main(void) { return 0; }'
    patchelf --remove-rpath main
    ./main
  '';

  python-libraries = check "python-lends-no-library" { } ''
    ${ps.python.interpreter} -c 'import bz2, ctypes, hashlib, lzma, readline, sqlite3, ssl, uuid'
    if ${ps.python.interpreter} -c 'import ctypes; ctypes.CDLL("libssl.so.3")'; then exit 1; fi
  '';

  python-data = check "python-has-time-zones-and-a-place-for-certificates" { } ''
    ${ps.python.interpreter} -c '
    import os, ssl, zoneinfo
    zoneinfo.ZoneInfo("Europe/Oslo")
    assert os.path.normpath(ssl.get_default_verify_paths().openssl_capath) == "/etc/ssl/certs"'
  '';

  libraries = check "each-library-loads-alone" { } ''
    for library in ${toString (map (folder: "${folder}/lib*.so*") libraries)}; do
      [[ -L $library ]] || ${ps.python.interpreter} -Sc "import ctypes; ctypes.CDLL('$library')"
    done
  '';

  ldd = check "libc-has-ldd" { } ''
    PATH= ${pkgs.lib.getBin pkgs.stdenv.cc.libc}/bin/ldd ${pkgs.libsm}/lib/libSM.so.6 >found
    grep ${pkgs.libuuid}/lib/libuuid.so.1 found
  '';

  magic = check "libmagic-has-its-database" { } ''
    ${ps.python.interpreter} -c '
    from ctypes import CDLL, c_char_p, c_void_p
    magic = CDLL("${pkgs.file}/lib/libmagic.so.1")
    magic.magic_open.restype, magic.magic_buffer.restype = c_void_p, c_char_p
    cookie = c_void_p(magic.magic_open(0))
    assert magic.magic_load(cookie, None) == 0
    assert magic.magic_buffer(cookie, b"%PDF-1.4", 8).startswith(b"PDF")'
  '';

  redis = check "redis-serves" { nativeBuildInputs = [ pkgs.redis ]; } ''
    redis-server --save "" &
    until redis-cli ping; do kill -0 $! && sleep 0.1 || exit 1; done
    redis-cli set answer 42
    [[ $(redis-cli get answer) == 42 ]]
    redis-cli shutdown
  '';

  tkinter = check "tkinter-is-a-package" { } ''
    if ${ps.python.interpreter} -c 'import _tkinter'; then exit 1; fi
    PYTHONPATH=${ps.makePythonPath [ ps.tkinter ]} ${ps.python.interpreter} -c 'import tkinter; tkinter.Tcl()'
  '';

  shell = check "bin-sh-runs-the-programs-on-path" { } ''
    /bin/sh -c 'ar --version' | grep GNU
    if PATH=/nowhere /bin/sh -c 'cat /dev/null'; then exit 1; fi
  '';

  certificates = check "a-build-has-no-certificates" { } ''
    [[ $SSL_CERT_FILE == /no-cert-file.crt && $NIX_SSL_CERT_FILE == /no-cert-file.crt ]]
  '';

  times = check "files-keep-their-times" { src = ./pkgs/stdenv; } ''
    unpackPhase
    [[ $(stat --format=%Y stdenv/default.nix) == 1 ]]
    touch -d @1 stdenv/cc-wrapper.sh && chmod +x stdenv/cc-wrapper.sh
    patchShebangs --host stdenv
    [[ $(head -n 1 stdenv/cc-wrapper.sh) == '#!/nix/store/'* && $(stat --format=%Y stdenv/cc-wrapper.sh) == 1 ]]
  '';

  python-compiling = check "python-says-how-to-compile-for-it" { nativeBuildInputs = [ pkgs.pkg-config ]; } ''
    ${ps.python.interpreter} -c 'import sysconfig; assert "-g" in sysconfig.get_config_var("CFLAGS").split()'
    export PKG_CONFIG_PATH=${ps.python}/lib/pkgconfig
    cc -xc -fsyntax-only $(pkg-config --cflags python-3.13) - <<<'#include <Python.h>'
  '';

  environments =
    let
      log = application {
        pname = "log";
        pyproject = false;
        installPhase = "mkdir -p $out/${ps.python.sitePackages}/{log,kept}";
      };
      environment = ps.python.withPackages (_: [ log ]);
    in
    assert !environment.allowSubstitutes;
    assert (environment.overrideAttrs { mark = 1; }).interpreter == environment.interpreter;
    check "an-environment-drops-log" { } ''
      cd ${environment}/${ps.python.sitePackages}
      [[ -e kept && ! -e log ]]
    '';

  uv =
    check "uv-is-too-old" { }
      "${pkgs.uv}/bin/uv --version | grep -E '^uv 0.11.(1.|2[0-5])'";

  rsqrt = check "glibc-declares-rsqrt" { } ''
    c++ -xc++ -fsyntax-only - <<<$'#include <math.h>\nstatic_assert(noexcept(rsqrt(1)) && __GLIBC_PREREQ(2, 42));'
  '';

  pybind11 = check "pybind11-has-its-headers" { } "ls ${ps.pybind11}/include/pybind11/pybind11.h";

  future-imports = application {
    pname = "future";
    pyproject = false;
    installPhase = ''
      mkdir -p $out/bin
      printf '%s\n' '#!${ps.python.interpreter}' 'from __future__ import annotations' >$out/bin/run
      chmod +x $out/bin/run
    '';
    checkPhase = "$out/bin/run";
  };

  wheel = application {
    pname = "has-wheel";
    pyproject = true;
    buildCommand = "python -c 'import wheel' && mkdir $out $dist";
  };

  cmake =
    check "cmake-finds-inputs"
      {
        strictDeps = true;
        nativeBuildInputs = [
          pkgs.cmake
          ps.pybind11
          ps.python
        ];
        buildInputs = [ pkgs.expat ];
      }
      ''
        cat >CMakeLists.txt <<'EOF'
        cmake_minimum_required(VERSION 3.20)
        project(probe CXX)
        find_package(pybind11 REQUIRED)
        find_library(EXPAT libexpat.so.1 REQUIRED)
        EOF
        cmake .
      '';

  setuptools =
    assert pkgs.lib.versionAtLeast ps.setuptools.version "82";
    ps.setuptools;
}
