#!/bin/bash
# `make bench-overlap`: how much I/O hides behind computing, on modelled storage.
#
#   PROFILE  group (the default), gpfs or lustre
#   SHAPES   nodes x ranks of each (default: 1x2 4x1)
#   SIZE     of the file for each rank (default: 32M)

# shellcheck source=test/model/model.sh
. "$(dirname "$0")/model.sh"
set -o pipefail
export LC_ALL=C
: "${PROFILE:=group}" "${SHAPES:=1x2 4x1}" "${SIZE:=32M}"

# cell SHAPE OPTION...
cell() {
    on_model "$1" "$PROFILE" "$builddir/tools/oceanfs-bench" -d oceanfs -r 2 --file new --cold --quiet \
        -s $(($(numfmt --from=iec "$SIZE") * ${1/x/*})) -f json --overlap "${@:2}" "$scratch" |
        jq -r '[.results[].hidden] | @tsv' | awk '{ printf " %6.2f / %-5.2f", $1, $2 }'
}

# row TITLE OPTION...
row() {
    local shape
    printf '%-42s' "$1"
    for shape in $SHAPES; do
        cell "$shape" "${@:2}" || exit
    done
    echo
}

echo "MODELLED storage ($PROFILE), $SIZE a rank. The share of a write / read that is hidden; 1 is all."
# shellcheck disable=SC2086 # one column for each word
printf '%42s%s\n' '' "$(printf ' %10s    ' $SHAPES)"
row "independent, nonblocking" -p strided4M --mode nonblocking
for threads in '' --threads; do
    for pattern in cyclic1024 block; do
        row "$pattern, nonblocking${threads:+, threads}" -p $pattern --mode nonblocking $threads
        row "$pattern, split${threads:+, threads}" -p $pattern --mode split $threads
        row "$pattern, write-behind${threads:+, threads}" -p $pattern -H oceanfs_write_behind=enable $threads
    done
done
