#!/usr/bin/env bash
# Installs each package of target/packages in a scratch folder, and runs a demo check and an export with it.
# Windows' packages run under Wine. usage: packaging/test.sh [linux] [windows]        (both by default)
set -euo pipefail
cd "$(dirname "$0")/.."
(($#)) || set -- linux windows
source_folder=$PWD
packages=$PWD/target/packages
scratch=$(mktemp -d)
export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap '[[ ! -d $WINEPREFIX ]] || wineserver -k || true; rm -rf "$scratch"' EXIT
cd "$scratch"
export PEERSCOPE_HOME=data

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# exercise DEMO CODE COMMAND...: the demo must end in that fault, and its plot must export.
exercise() {
  local demo=$1 code=$2 status=0
  shift 2
  "$@" --demo "$demo" check --json >report.json 2>progress.txt || status=$?
  if ((status != 1)) || ! grep -q "\"$code\"" report.json; then
    fail "$* gave status $status: $(cat progress.txt)"
  fi
  rm -f plot.png
  "$@" export report.json plot.png --figure host-links
  [[ $(head -c4 plot.png | tail -c3) == PNG ]] || fail "$* wrote no picture"
  echo "ok: $* found $code and exported a plot"
}

# opens COMMAND...: a window must appear.
opens() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  xvfb-run -a bash -c '"$@" & timeout 60 xdotool search --sync --onlyvisible --name "^PeerScope$" && sleep 2 && kill $!' \
    opens "$@" >/dev/null 2>&1 || fail "$* opened no window"
  echo "ok: $* opened its window"
}

linux() {
  dpkg-deb --extract "$packages"/peerscope_*.deb deb
  exercise bad-switch peer-data-corrupt deb/usr/bin/peerscope
  opens deb/usr/bin/peerscope
  tar -xzf "$packages"/peerscope-*.tar.gz
  HOME=$scratch/user XDG_DATA_HOME="" sh peerscope-*-linux-x86_64/install.sh
  exercise freeze peer-hang user/.local/bin/peerscope
}

windows() {
  xvfb-run -a sh -c 'wineboot --init && wineserver --wait' >/dev/null 2>&1
  local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll installed
  [[ -e $library ]] || x86_64-w64-mingw32-gcc -shared -o "$library" "$source_folder/packaging/windows/wine-random.c" -lbcrypt

  7z x -bso0 -bsp0 "$packages"/peerscope-*.zip
  exercise bad-switch peer-data-corrupt wine peerscope-*-windows-x86_64/peerscope.exe

  wine "$packages"/peerscope-*-setup.exe /S
  installed=$(dirname "$(find "$WINEPREFIX/drive_c/users" -name peerscope.exe)")
  exercise freeze peer-hang wine "$installed/peerscope.exe"
  timeout 60 wineserver --wait || fail "a worker outlived the freeze demo"
  opens wine "$installed/peerscope-gui.exe"
  wineserver --kill || true
  wine "$installed/uninstall.exe" /S
  wineserver --wait
  [[ ! -e $installed ]] || fail "the uninstaller left $(ls "$installed")"
}

for system; do
  case $system in
    linux) linux ;;
    windows) windows ;;
    *) fail "usage: packaging/test.sh [linux] [windows]" ;;
  esac
done
