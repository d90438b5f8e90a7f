#!/usr/bin/env bash
# Measures the window's start and its idle cost, for docs/measurements.md. Needs an X display and xdotool.
# usage: xvfb-run -a -s '-screen 0 1280x800x24' benches/window.sh PEERSCOPE
set -euo pipefail
peerscope=${1:?usage: benches/window.sh PEERSCOPE}
PEERSCOPE_HOME=$(mktemp -d)
export PEERSCOPE_HOME
trap 'rm -rf "$PEERSCOPE_HOME"' EXIT

ticks() { awk '{ print $14 + $15 }' "/proc/$1/stat"; }

for _ in 1 2 3; do
  start=${EPOCHREALTIME/[.,]/}
  "$peerscope" --demo healthy-nvlink &
  # The window is shown only once its first frame is drawn.
  until xdotool search --onlyvisible --name '^PeerScope$' >/dev/null; do sleep 0.01; done
  launch=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
  sleep 3
  before=$(ticks $!)
  sleep 5
  echo "launch $launch ms; idle: $(($(ticks $!) - before)) of $((5 * $(getconf CLK_TCK))) ticks," \
    "$(awk '/^(VmRSS|RssAnon)/ { printf "%s %d MB ", $1, $2 * 1024 / 1e6 }' "/proc/$!/status")"
  kill $!
  wait $! || true
done
