#!/bin/bash
# Runs inside nfscluster. The server counts the calls of a whole run of oceanfs-bench, which prepares
# and checks its files alike for both drivers. TEST_PATTERNS picks other patterns.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

patterns=${TEST_PATTERNS:-block cube1024 ghost400 cyclic64 cyclic8 irregular24 calls47008 calls512
    open view small512 strided64}

# Clients return delegations in the background, so this waits until the counts stand still.
counters() {
    local now last=
    while now=$("$CLUSTER_SSH" server cat /proc/net/rpc/nfsd) && [ "$now" != "$last" ]; do
        last=$now
        sleep 1
    done
    echo "$now"
}

# count DRIVER PATTERN: prints the number of calls, and keeps their kinds in $workdir/DRIVER.
count() {
    counters >"$workdir/before"
    mpi_run 2 "$builddir/tools/oceanfs-bench" --quiet --drivers "$1" --patterns "$2" \
        --size 1M --calls 32 --repetitions 2 "$scratch" >"$workdir/$1" 2>&1 || return
    counters | awk '$1 == "rpc" { calls = $2 - calls } END { print calls }' "$workdir/before" -
    "$CLUSTER_SSH" server nfsstat --server --list --since "$workdir/before" |
        awk -v line="$1:" '/: / && !/total|compound/ { line = line " " $(NF - 1) $NF }
            END { print line }' >"$workdir/$1"
}

no_more_calls() {
    cat "$workdir/oceanfs" "$workdir/plain"
    [ "${1:-0}" -gt 0 ] && [ "$1" -le "${2:-0}" ]
}

# compare DIRECTORY LABEL
compare() {
    local scratch=$1 pattern ours stock
    for pattern in $patterns; do
        ours=$(count oceanfs "$pattern")
        stock=$(ROMIO_FSTYPE_FORCE=nfs: count plain "$pattern")
        check "$pattern, $2: ${ours:-failed} calls, against ${stock:-failed} with nfs:" \
            no_more_calls "$ours" "$stock"
    done
}

compare "$scratch" vers=4.2
compare "$CLUSTER_FS_NOLOCK" vers=3,nolock
