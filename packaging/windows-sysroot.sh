#!/usr/bin/env bash
# Makes Rust's standard library for Windows available, and prints the RUSTFLAGS that select it.
# rustup's own is used where it can be had. Elsewhere it is built from conda-forge's copy of the Rust sources.
set -euo pipefail
target=x86_64-pc-windows-gnu
if [[ -d $(rustc --print target-libdir --target $target) ]] || rustup target add $target >/dev/null 2>&1; then
  exit 0
fi

version=$(rustc --version | cut -d' ' -f2)
root=${XDG_CACHE_HOME:-$HOME/.cache}/peerscope-build/windows-$version
libraries=$root/lib/rustlib/$target/lib
if [[ ! -e $root/complete ]]; then
  [[ -d $root/sources ]] || micromamba create -y -q -p "$root/sources" -c conda-forge --no-deps "rust-src=$version" >&2
  sources=$root/sources/lib/rustlib/src/rust/library
  mkdir -p "$libraries"
  # Only the standard library needs this. PeerScope builds as stable Rust.
  export RUSTC_BOOTSTRAP=1
  for object in rsbegin rsend; do
    rustc --target $target -O --emit obj -o "$libraries/$object.o" "$sources/rtstartup/$object.rs"
  done
  RUSTFLAGS="--sysroot $root --cap-lints allow -Cembed-bitcode=yes -Zforce-unstable-if-unmarked" \
    cargo build --quiet --release --locked --manifest-path "$sources/sysroot/Cargo.toml" \
    --features backtrace,panic-unwind --target $target --target-dir "$root/build"
  cp "$root/build/$target/release/deps/"*.rlib "$libraries"
  touch "$root/complete"
fi
echo "--sysroot $root"
