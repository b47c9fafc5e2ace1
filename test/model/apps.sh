#!/bin/bash
# `make bench-apps`: whole applications on modelled storage, with no hints, against stock ROMIO and
# hand-tuned ROMIO. The worst ratio comes first. Variables choose a part of it:
#
#   make bench-apps PROFILES=gpfs CACHES=512 APPS='vars hdf5:datasets' SCALE=0.7
#
#   APPS      [hdf5:|pnetcdf:]SHAPE, of the shapes below. PnetCDF comes from conda-forge.
#   PROFILES  of group, gpfs and lustre
#   CACHES    dirty_mib of each node's cache; 0 for none (default: 512 0)
#   RIVALS    of stock, tuned and own, which is ROMIO's lustre: or gpfs:; may be empty
#   NODES     nodes x ranks of each (default: 4x2)
#   SCALE     of each rank's pieces (default: 1)
#   RUNS      of which the median counts (default: 1)
#   CONSTANTS changes to the profiles in model.sh, as in slow=80
#
#   vars      as WRF: 96 variables cut by columns, each a view and a collective call
#   edges     two arrays cut by rows, 16 MiB a rank, a few KiB into the file; collective
#   datasets  16 arrays of 512 KiB a rank cut by columns, with metadata between them; collective
#   hard      as ior-hard: 100 collective calls of 47,008 bytes a rank
#   flash     as FLASH: 24 independent calls of 324 KiB a rank, each followed by a barrier
#   rows      as h5py on a column slab: 128 independent calls of 16,000 bytes a rank
#   slab      the same in one call, with 2,048 rows of 2,000 bytes
#   table     every rank reads the same 16 MiB; collective
#   meta      as HDF5's metadata: every rank reads the same 200 scattered pieces of 512 bytes
#   open      20 opens, each for one word

# shellcheck source=test/model/model.sh
. "$(dirname "$0")/model.sh"
set -o pipefail
export LC_ALL=C

shapes='vars edges datasets hard flash rows slab table meta open'
: "${APPS:=$shapes hdf5:vars hdf5:edges hdf5:datasets hdf5:flash pnetcdf:vars pnetcdf:datasets}"
: "${PROFILES:=group gpfs lustre}" "${CACHES:=512 0}" "${RIVALS=stock tuned own}" "${NODES:=4x2}"
: "${SCALE:=1}" "${RUNS:=1}" "${TEST_TIMEOUT:=1800}"
printf '%s\n' 'cb_config_list *:4' 'cb_nodes 16' 'striping_unit 4194304' >"$workdir/tuned"

# measure PROGRAM SHAPE PROFILE DRIVER: prints the seconds to write and to read.
measure() (
    [ "$4" != tuned ] || export ROMIO_HINTS=$workdir/tuned
    [ "$4" != ours ] || export OCEANFS_ALL=1
    [ "$4" = ours ] || export ROMIO_FSTYPE_FORCE=ufs:
    if [ "$4" = own ]; then
        ROMIO_FSTYPE_FORCE=$(own_driver "$3") || { echo - && exit; }
    fi
    for direction in write read; do
        for ((run = 0; run < RUNS; run++)); do
            [ $direction = read ] || rm -f "$scratch/file"
            on_model "$NODES" "$3" "$1" "$2" $direction "$scratch/file" "$SCALE" || exit
        done | sort -g | sed -n "$(((RUNS + 1) / 2))p" || exit
    done | xargs
)

# rows APP PROFILE CACHE: one for each direction.
rows() {
    local program driver
    program=$(program_for "$1") || return
    for driver in ours ${RIVALS//,/ }; do
        # MPICH 4.0's own drivers abort on the large-count datatypes of PnetCDF 1.14.
        measure "$program" "${1#*:}" "$2,dirty_mib=$3${CONSTANTS:+,$CONSTANTS}" "$driver" ||
            [ "$driver" != ours ] || return
    done | awk -v title="$(printf '%-16s %-7s %5s' "$@")" '
        {
            for (i = 1; i <= 2; i++) {
                cells[i] = cells[i] sprintf(" %7s", NF == 2 ? sprintf("%.2f", $i) : $1 == "-" ? "-" : "fails")
                if (NR == 1) ours[i] = $i
                else if (NF == 2 && (!best[i] || $i < best[i])) best[i] = $i
            }
        }
        END {
            for (i = 1; i <= 2; i++)
                printf "%7s %s %-5s%s\n", best[i] ? sprintf("%.2f", best[i] / ours[i]) : "-", title,
                    i == 1 ? "write" : "read", cells[i]
        }'
}

echo "MODELLED storage: these times come from a model, not from a file system."
echo "Seconds from open to close on $NODES ranks, the median of $RUNS. A write includes a sync."
echo "own is ROMIO's driver for that file system, if this MPICH has it."
echo "The ratio is the best rival's time over ours. tuned is ufs: with $(xargs <"$workdir/tuned")."
env | sed -nE 's/^(OCEANFS|ROMIO)_/The environment has &/p'
printf '\n%7s %-16s %-7s %5s %-5s' ratio application storage cache ''
# shellcheck disable=SC2086 # one column for each
printf ' %7s' ours ${RIVALS//,/ }
echo
for app in ${APPS//,/ }; do
    for profile in ${PROFILES//,/ }; do
        for cache_mib in ${CACHES//,/ }; do
            rows "$app" "$profile" "$cache_mib" || { echo "bench-apps: $app failed on $profile" >&2 && exit 1; }
        done
    done
done | sort -sn -k 1,1
