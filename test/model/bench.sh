#!/bin/bash
# `make bench-storage`: the driver, stock ROMIO, hand-tuned ROMIO and the limit, on modelled storage.
# Variables choose a part of it. Lists are separated by commas or spaces.
#
#   make bench-storage PROFILES=lustre SHAPES=4x4 PATTERNS=cube1024 DRIVERS=ours CONSTANTS=slow=80
#
#   PROFILES     of group, gpfs and lustre
#   SHAPES       nodes x ranks of each (default: 4x4 4x1)
#   PATTERNS     oceanfs-bench's, each with a size if it has its own, as in calls47008:16M
#   DRIVERS      of ours, stock, tuned and own, which is ROMIO's lustre: or gpfs: if the MPICH has it
#   CONSTANTS    changes to the profiles in model.sh
#   SIZE         of the file (default: 256M)
#   REPETITIONS  of which the best counts (default: 2)
#   HINTS        KEY=VALUE for ours, separated by spaces only
#   COUNTS       1 for each launch's requests and revocations, on standard error
#
# With DIRECTORY there is no model. It measures that file system, and writes include a sync:
#
#   make bench-storage DIRECTORY=/mnt/cephfs LAUNCH='-hosts a,b'
#
#   LAUNCH       options for mpiexec
#   The defaults are then cube1024, 48M and 2x1.

# shellcheck source=test/model/model.sh
. "$(dirname "$0")/model.sh"
set -o pipefail

if [ -n "${DIRECTORY:-}" ]; then
    PROFILES=real
    : "${SHAPES:=2x1}" "${PATTERNS:=cube1024}" "${SIZE:=48M}"
fi
: "${PROFILES:=group gpfs lustre}" "${SHAPES:=4x4 4x1}" "${DRIVERS:=ours stock tuned}"
: "${SIZE:=256M}" "${REPETITIONS:=2}" "${TEST_TIMEOUT:=1800}"
changes=${CONSTANTS:+,${CONSTANTS// /,}}
read -ra drivers <<<"${DRIVERS//,/ }"
read -ra our_hints <<<"${HINTS:-}"
read -ra launcher_options <<<"${LAUNCH:-}"
tuned_hints=('cb_config_list=*:4' cb_nodes=16 striping_unit=4194304)

refuse() {
    echo "bench-storage: $1" >&2
    exit 2
}

check_choices() {
    local word
    for word in "${drivers[@]}"; do
        [[ $word =~ ^(ours|stock|tuned|own)$ ]] || refuse "unknown driver '$word'; there are ours, stock, tuned and own"
    done
    for word in ${SHAPES//,/ }; do
        [[ $word =~ ^[1-9][0-9]*x[1-9][0-9]*$ ]] || refuse "a shape is NODESxRANKS, not '$word'"
    done
    for word in ${PROFILES//,/ }; do
        [ -n "${DIRECTORY:-}" ] || constants "$word" >/dev/null || exit
    done
}

# patterns PROFILE. Many small calls show nodes fighting over a block, which takes a block lock.
patterns() {
    local usual="block cube1024 ghost400 cyclic64 cyclic8"
    [ "$1" != gpfs ] || usual+=" calls47008:16M"
    echo "${PATTERNS:-$usual}" | tr , ' '
}

# measure PROFILE SHAPE PATTERN DRIVER: prints the file's bytes, and the seconds to write and read.
measure() {
    local size=$SIZE options
    [[ $3 != *:* ]] || size=${3#*:}
    case $4 in
    ours) options=(-d oceanfs "${our_hints[@]/#/--hint=}") ;;
    stock) options=(-d ufs) ;;
    tuned) options=(-d ufs "${tuned_hints[@]/#/--hint=}") ;;
    own) own_driver "$1" >/dev/null && options=(-d plain) || return ;;
    esac
    local bench=("$builddir/tools/oceanfs-bench" "${options[@]}" -p "${3%:*}" -s "$size"
        -r "$REPETITIONS" --file new --close --cold --quiet -f csv)
    if [ -n "${DIRECTORY:-}" ]; then
        "$mpiexec" "${launcher_options[@]}" -ppn "${2#*x}" -n $((${2%x*} * ${2#*x})) \
            env ${TEST_PRELOAD:+"LD_PRELOAD=$TEST_PRELOAD"} "${bench[@]}" --sync "$DIRECTORY" </dev/null
    else
        MODEL_COUNTS=${COUNTS:-} on_model "$2" "$1$changes" "${bench[@]}" "$scratch"
    fi | awk -F , '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
        { bytes = $column["file_bytes"]; seconds[$column["operation"]] = $column["min_ms"] / 1000 }
        END { print bytes, seconds["write"], seconds["read"]; exit NR != 3 }'
}

# row PROFILE SHAPE PATTERN
row() {
    local driver figures bytes write read cells='' ours='' seconds
    for driver in "${drivers[@]}"; do
        figures=$(measure "$@" "$driver") || { echo "bench-storage: $* failed for $driver" >&2 && exit 1; }
        read -r bytes write read <<<"$figures"
        cells+=$(printf ' %7.2f / %-6.2f' "$write" "$read")
        [ "$driver" != ours ] || ours="$write $read"
    done
    printf '%-7s %-5s %-11s %5d%s' "$1" "$2" "${3%:*}" $(((bytes + 2 ** 19) >> 20)) "$cells"
    if [ -z "${DIRECTORY:-}" ]; then
        seconds=$(limit "${2%x*}" "$1$changes" "$bytes")
        awk '{ printf " %6.2f", $1 } NF == 3 { printf " %7.2f / %.2f", $2 / $1, $3 / $1 }' <<<"$seconds $ours"
    fi
    echo
}

heading() {
    local profile
    if [ -n "${DIRECTORY:-}" ]; then
        echo "Real storage, in $DIRECTORY. Writes include a sync; reads may come from a cache."
    else
        echo "MODELLED storage: these times come from a model, not from a file system."
        for profile in ${PROFILES//,/ }; do
            printf '  %-7s %s\n' "$profile" "$(constants "$profile$changes")"
        done
    fi
    echo "Seconds to write / read, with set_view and close, best of $REPETITIONS. Every byte is checked."
    echo "ours is oceanfs: with ${HINTS:-no hints}; stock is ufs:; tuned is ufs: with ${tuned_hints[*]}."
    env | sed -nE 's/^(OCEANFS|ROMIO)_/The environment has &/p'
    printf '\n%-7s %-5s %-11s %5s' storage shape pattern MiB
    printf ' %11s     ' "${drivers[@]}"
    [ -n "${DIRECTORY:-}" ] || printf ' %6s' limit
    [[ -n ${DIRECTORY:-} || $DRIVERS != *ours* ]] || printf ' %14s' 'ours / limit'
    echo
}

export LC_ALL=C
check_choices
heading
for profile in ${PROFILES//,/ }; do
    for shape in ${SHAPES//,/ }; do
        for pattern in $(patterns "$profile"); do
            row "$profile" "$shape" "$pattern"
        done
    done
done
