#!/usr/bin/env bash
# Installs the .deb in a clean Debian root, and uses it there with no Python, no network and no
# privileges. Run it as root after build.py. It needs debootstrap, and keeps the root for next time.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root="$here/../build/clean-root"

if [ ! -e "$root/.ready" ]; then
  rm -rf "$root"
  packages=$(grep -v '^#' "$here/debian-packages.txt" | paste -sd,)
  # shellcheck disable=SC2086 # an unset mirror must be no argument at all
  debootstrap --variant=minbase --include="$packages,xvfb,xauth,xdotool" bookworm "$root" ${DEBIAN_MIRROR:-} >/dev/null
  chroot "$root" useradd --create-home reviewer
  touch "$root/.ready"
fi
cp "$here"/../dist/trident-review_*.deb "$root/tmp/app.deb"
cp "$here/prove-inside.sh" "$root/tmp/"
chroot "$root" dpkg --install /tmp/app.deb >/dev/null
find "$root/home/reviewer" -mindepth 1 -delete
rm -rf "$root"/tmp/.X*  # an earlier run's display

unshare --net --pid --fork --mount-proc="$root/proc" \
  chroot --userspec=reviewer:reviewer "$root" \
  env -i HOME=/home/reviewer PATH=/usr/bin:/bin LANG=C.UTF-8 bash /tmp/prove-inside.sh
