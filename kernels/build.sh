#!/usr/bin/env bash
# Compiles kernels/*.cu to kernels/ptx/. With --check, fails if the committed PTX differs instead.
# Needs x86-64 Linux and pip, which fetches NVIDIA's compiler; no toolkit and no GPU.
set -euo pipefail
cd "$(dirname "$0")"

# CUDA 11.8 is the last that targets Kepler.
version=11.8.89
tools=${XDG_CACHE_HOME:-$HOME/.cache}/peerscope-build/cuda-$version
lib=$tools/nvidia/cuda_nvrtc/lib
ptxas=$tools/nvidia/cuda_nvcc/bin/ptxas
[[ -x $ptxas ]] || python3 -m pip install -q --no-deps --upgrade --target "$tools" \
  "nvidia-cuda-nvrtc-cu11==$version" "nvidia-cuda-nvcc-cu11==$version"

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
rustc --edition 2024 tool/nvrtc.rs -o "$out/nvrtc" -C link-arg="$lib/libnvrtc.so.11.2"
mkdir "$out/ptx"

for source in *.cu; do
  # A file named *_sm80.cu is an optional module for that architecture. The rest load on Kepler.
  architecture=35
  [[ $source =~ _sm([0-9]+)\.cu$ ]] && architecture=${BASH_REMATCH[1]}
  ptx=$out/ptx/${source%.cu}.ptx
  # The compiler stamps its own PTX version, which drivers before R520 refuse. R450 takes 7.0, and
  # ptxas fails if the code uses anything newer than the stamp.
  LD_LIBRARY_PATH=$lib "$out/nvrtc" "$source" "compute_$architecture" | sed 's/^\.version .*/.version 7.0/' >"$ptx"
  "$ptxas" "-arch=sm_$architecture" "$ptx" -o /dev/null
done

if [[ ${1:-} == --check ]]; then
  diff -rq ptx "$out/ptx" || { echo "The committed PTX is stale: run kernels/build.sh" >&2; exit 1; }
else
  rm -f ptx/*.ptx
  cp "$out"/ptx/* ptx/
fi
