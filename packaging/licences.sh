#!/usr/bin/env bash
# Prints the licence of every crate and font that goes into the executable for a target. Each text is printed once.
# usage: packaging/licences.sh TARGET
set -euo pipefail
target=${1:?usage: packaging/licences.sh TARGET}
linked=$(cargo tree --locked --target "$target" --edges normal,no-proc-macro --prefix none --format '{p}' | cut -d' ' -f1,2)

echo "PeerScope holds Rust's standard library (MIT OR Apache-2.0) and the packages below."
echo "Where a package comes with no licence file, the standard text of the licence that it names applies."
declare -A first_with
while IFS=$'\t' read -r package licence authors manifest; do
  grep -qxF "$package" <<<"$linked" || continue
  printf '\n======== %s: %s\nBy %s\n' "$package" "$licence" "$authors"
  while read -r file; do
    sum=$(tr -d '[:space:]' <"$file" | cksum)
    if [[ -v first_with[$sum] ]]; then
      echo "${file##*/} is the same text as ${first_with[$sum]}."
    else
      first_with[$sum]="${file##*/} of $package"
      printf '\n-------- %s\n' "${file##*/}"
      cat "$file"
    fi
  done < <(find "$(dirname "$manifest")" -maxdepth 2 -type f ! -name '*.rs' \
    \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -ipath '*/fonts/*.txt' \) | sort)
done < <(cargo metadata --locked --format-version 1 --filter-platform "$target" | jq -r '
  .packages | sort_by(.name)[] | select(.source)
  | ["\(.name) v\(.version)", .license // "see below",
     (.authors | map(sub(" *<.*"; "")) | join(", ") | if . == "" then "its contributors" else . end),
     (.manifest_path | gsub("\\\\"; "/"))] | @tsv' | tr -d '\r')
