#!/bin/bash
# Runs inside nfscluster. The clients count their calls in a whole run of oceanfs-bench, which prepares
# and checks its files alike for both drivers. TEST_PATTERNS picks other patterns.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

patterns=${TEST_PATTERNS:-block cube1024 ghost400 cyclic64 cyclic8 irregular24 calls47008 calls512
    open view small512 strided64}

# Prints "KIND: COUNT" for each host. The server's own counters lose updates between processors.
# SEQUENCE alone renews a lease, which goes by the clock.
counters() {
    local host
    for host in node1 node2; do
        "$CLUSTER_SSH" $host cat /proc/self/mountstats
    done | awk '$1 ~ /^[A-Z_]+:$/ && $1 != "SEQUENCE:" && $2 > 0 { print $1, $2 }'
}

# Clients return delegations in the background, so this waits until the counts stand still.
settled_counters() {
    local now last=
    while now=$(counters) && [ "$now" != "$last" ]; do
        last=$now
        sleep 0.5
    done
    echo "$now"
}

# count DRIVER PATTERN: prints the number of calls, and keeps their kinds in $workdir/DRIVER.
count() {
    counters >"$workdir/before"
    mpi_run 2 "$builddir/tools/oceanfs-bench" --quiet --drivers "$1" --patterns "$2" \
        --size 1M --calls 32 --repetitions 2 "$scratch" >"$workdir/$1" 2>&1 || return
    settled_counters | awk -v line="$1:" -v kinds="$workdir/$1" '
        { calls[$1] += FNR == NR ? -$2 : $2 }
        END {
            for (kind in calls) if (calls[kind]) { total += calls[kind]; line = line " " kind calls[kind] }
            print line >kinds
            print total
        }' "$workdir/before" -
}

no_more_calls() {
    cat "$workdir/oceanfs" "$workdir/plain"
    if [ -n "$1" ] && [ "$scratch" = "$CLUSTER_FS_NOLOCK" ] && grep -q 'wrong data' "$workdir/plain"; then
        echo "nfs: loses data here without locks, so its count is no measure"
        return 77
    fi
    [ "${1:-0}" -gt 0 ] && [ "$1" -le "${2:-0}" ]
}

# compare DIRECTORY LABEL
compare() {
    local scratch=$1 pattern sieving ours stock
    for pattern in $patterns; do
        # nfs: rewrites the holes. Unless it may do so too, the driver needs a call for each piece.
        sieving=
        [ "$pattern" != strided64 ] || sieving=enable
        ours=$(OCEANFS_DS_WRITE=$sieving count oceanfs "$pattern")
        stock=$(ROMIO_FSTYPE_FORCE=nfs: count plain "$pattern")
        check "$pattern${sieving:+ with romio_ds_write=enable}, $2: ${ours:-failed} calls, against ${stock:-failed} with nfs:" \
            no_more_calls "$ours" "$stock"
    done
}

compare "$scratch" vers=4.2
compare "$CLUSTER_FS_NOLOCK" vers=3,nolock
