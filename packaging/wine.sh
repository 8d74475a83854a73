#!/usr/bin/env bash
# Runs the tests, or the stand-alone build, on a Windows Python under Wine.
#   packaging/wine.sh test [PYTEST ARGUMENTS]
#   packaging/wine.sh build
#   packaging/wine.sh run PROGRAM [ARGUMENTS]
# Needs micromamba, pip, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=${TRIDENT_WINE:-$root/build/wine}
python=$work/python

export WINEPREFIX=$work/prefix WINEDEBUG=-all ORT_DISABLE_TELEMETRY=1
# NumPy needs Microsoft's C runtime, which conda's Python brings, in place of Wine's.
export WINEDLLOVERRIDES='ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1=n,b;mscoree,mshtml='
export WINEPATH="Z:$python;Z:$python/Library/bin"
# Wine drops variables that start with QT_, and renames these.
export WINEQT_QPA_PLATFORM=offscreen WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu
export PYTHONPATH=Z:$root

# Python cannot start under Wine 8 if one of its streams is a file.
windows() { : | wine "$@" 2>&1 | cat; }

set_up() {
  rm -rf "$python"
  mkdir -p "$work"
  micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.11
  # pip reads markers for the host, so Windows' own are taken off. Qt 6.8 is the last to run on
  # Wine 8, which has no ICU.
  sed -e "s/ ; .*sys_platform == 'win32'$//" -e 's/^\(pyside6-essentials\|shiboken6\)==.*/\1==6.8.*/' \
    "$root/packaging/requirements.lock" >"$work/requirements.txt"
  python3 -m pip install -q --target "$python/Lib/site-packages" --upgrade --no-compile \
    --platform win_amd64 --python-version 3.11 --only-binary=:all: -r "$work/requirements.txt" \
    hypothesis krippendorff openpyxl pytest pytest-qt scikit-learn
  wine winecfg -v win10
  # Rust's standard library takes its random numbers from a function that Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C
  cp "$root/packaging/requirements.lock" "$work/installed.lock"
}

cmp -s "$root/packaging/requirements.lock" "$work/installed.lock" || set_up
cd "$root"
needs_torch=(--ignore=tests/{core/test_training,core/test_slurm,app/test_paper_recipe}.py)
case ${1:-} in
  test) windows "$python/python.exe" -m pytest -p no:cacheprovider "${needs_torch[@]}" "${@:2}" ;;
  build)
    windows "$python/python.exe" packaging/build.py --this-python
    cp "$python/ucrtbase.dll" dist/trident-review/ # Wine takes its own, unless one is right here
    ;;
  run) windows "${@:2}" ;;
  *) sed -n '2,6s/^# //p' "$0" >&2 && exit 2 ;;
esac
