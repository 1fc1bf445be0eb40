"""A back end that gets its version from a wheel's library, a wheel's program and the compiler.

Like meson-python, it has no hook for the metadata alone.
"""

import subprocess
import tempfile
import zipfile

import tool


def _version():
    minor = subprocess.check_output(["minor"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        source = b"int main(void) { return 1; }"
        subprocess.run(["cc", "-xc", "-", "-o", f"{folder}/patch"], input=source, check=True)
        return f"{tool.major}.{minor}.{subprocess.call([f'{folder}/patch'])}"


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    version = _version()
    name, info = f"computed-{version}-py3-none-any.whl", f"computed-{version}.dist-info"
    with zipfile.ZipFile(f"{wheel_directory}/{name}", "w") as wheel:
        fields = f"Metadata-Version: 2.1\nName: computed\nVersion: {version}\n"
        wheel.writestr(f"{info}/METADATA", fields)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name


build_editable = build_wheel
