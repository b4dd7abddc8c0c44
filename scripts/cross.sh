# shellcheck shell=bash
# What `macos` and `arm64` share: another platform's Python, and setup.py driving the Clang that comes with Zig.

CROSS=$PWD/build/cross
TOOLS=$CROSS/tools/bin
VERSION=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')

[ -e "$TOOLS/uv" ] || (python3 -m venv "$CROSS/tools" && "$TOOLS/pip" install -q uv)
"$TOOLS/uv" pip install -q --python "$TOOLS/python" --group build ziglang

# Argument: conda-forge's name for the platform.
fetch_python() {
    [ -e "$CROSS/$1" ] ||
        CONDA_OVERRIDE_OSX=11.0 micromamba create -q -y -p "$CROSS/$1" --platform "$1" -c conda-forge "python=$VERSION"
}

# Arguments: the folder of the other Python, its platform, Zig's target, flags for the linker, and then a command.
with_zig() {
    local zig="$TOOLS/python -m ziglang cc -target $3"
    CC=$zig CFLAGS="-DNDEBUG -I$1/include/python$VERSION" LDSHARED="$zig -shared -s $4" \
        _PYTHON_HOST_PLATFORM=$2 SETUPTOOLS_EXT_SUFFIX=.so "${@:5}"
}
