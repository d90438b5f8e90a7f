#!/usr/bin/env bash
# Builds the packages into target/packages.
# usage: packaging/build.sh [linux] [windows]        (both by default)
# Linux needs dpkg-deb and jq. Windows needs makensis, 7z and jq, and on Linux also mingw-w64.
set -euo pipefail
cd "$(dirname "$0")/.."
(($#)) || set -- linux windows

version=$(sed -n 's/^version = "\(.*\)"\r\?$/\1/p' Cargo.toml | head -n1)
out=$PWD/target/packages
stage=$out/stage
limit_bytes=15000000
rm -rf "$stage"
mkdir -p "$stage"

# documents FOLDER TARGET: the manual, and the licences of all that the executable holds.
documents() {
  mkdir -p "$1"
  cp -r README.md LICENSE-APACHE LICENSE-MIT docs "$1"
  packaging/licences.sh "$2" >"$1/THIRD-PARTY-LICENSES.txt"
}

linux() {
  local name=peerscope-$version-linux-x86_64 root=$stage/deb glibc
  cargo build --release --locked
  documents "$stage/$name" x86_64-unknown-linux-gnu
  install -Dm755 target/release/peerscope "$root/usr/bin/peerscope"
  install -Dm644 packaging/linux/peerscope.desktop "$root/usr/share/applications/peerscope.desktop"
  install -Dm644 assets/icon.svg "$root/usr/share/icons/hicolor/scalable/apps/peerscope.svg"
  mkdir -p "$root/usr/share/doc" "$root/DEBIAN"
  cp -r "$stage/$name" "$root/usr/share/doc/peerscope"
  cp LICENSE-MIT "$root/usr/share/doc/peerscope/copyright"
  glibc=$(grep -ao 'GLIBC_2\.[0-9]*' target/release/peerscope | sort -uV | tail -n1)
  sed "s/@VERSION@/$version/; s/@GLIBC@/${glibc#GLIBC_}/; s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
    packaging/linux/control >"$root/DEBIAN/control"
  chmod -R u=rwX,go=rX "$root"
  dpkg-deb --root-owner-group -Zxz --build "$root" "$out/peerscope_${version}_amd64.deb"

  cp target/release/peerscope packaging/linux/{peerscope.desktop,install.sh} "$stage/$name"
  cp assets/icon.svg "$stage/$name/peerscope.svg"
  tar -C "$stage" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
}

windows() {
  local name=peerscope-$version-windows-x86_64 target=x86_64-pc-windows-gnu flags
  if [[ $OSTYPE == linux* ]]; then
    flags=$(packaging/windows-sysroot.sh)
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS=$flags
  else
    # Linked statically, it needs no Visual C++ runtime.
    target=x86_64-pc-windows-msvc
    export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS=-Ctarget-feature=+crt-static
  fi
  cargo build --profile small --locked --features window-launcher --target $target
  documents "$stage/$name" $target
  cp target/$target/small/peerscope{,-gui}.exe "$stage/$name"
  cp packaging/windows/installer.nsi assets/icon.ico "$stage"
  rm -f "$out/$name.zip"
  (
    cd "$stage"
    7z a -tzip -mx=9 -bso0 -bsp0 "../$name.zip" "$name"
    makensis -V2 "-DVERSION=$version" "-DNAME=$name" installer.nsi
    mv "$name-setup.exe" ..
  )
}

for system; do
  case $system in
    linux) linux ;;
    windows) windows ;;
    *) echo "usage: packaging/build.sh [linux] [windows]" >&2 && exit 2 ;;
  esac
done
rm -rf "$stage"

for package in "$out"/peerscope[-_]"$version"*; do
  bytes=$(wc -c <"$package")
  echo "${package##*/}: $bytes bytes"
  ((bytes <= limit_bytes)) || { echo "That is over the limit of $limit_bytes." >&2 && exit 1; }
done
