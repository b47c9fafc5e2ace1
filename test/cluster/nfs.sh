#!/bin/bash
# Runs inside nfscluster, once on each of its two mounts. With more ranks than the emulated machine's
# two processors, their polling would starve the server.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

# mounted PATTERN: both hosts have NFS mounted with such options.
mounted() {
    local host
    for host in node1 node2; do
        "$CLUSTER_SSH" $host findmnt -no FSTYPE,OPTIONS -T "$scratch" | grep -E "^nfs4? .*$1" || return
    done
}

locks_are() {
    mpi_run 2 "$builddir/tools/oceanfs-info" --check "$scratch" 2>&1 | tee "$out"
    grep -E "^ +$1 .*byte-range lock" "$out"
}

# A lock that is lost shows in about one run of ten.
pointer_holds() {
    local runs
    mapfile -t runs < <(yes shared_reads | head -n 30)
    OCEANFS_FILE_SYSTEM=unknown TEST_LOCKS=global run_cases 2/2 hosts "${runs[@]}"
}

# on_mount DIRECTORY LABEL OPTIONS LOCKS VERDICT
on_mount() {
    local scratch=$1 variant=$2
    export TEST_LOCKS=$4
    check "both hosts have the mount, $variant" mounted "$3"
    TEST_VISIBLE=all cases 2/2 hosts
    if [ "$TEST_LOCKS" = global ] || [ "$long" = 1 ]; then
        OCEANFS_FILE_SYSTEM=unknown variant="$variant, as an unknown file system" cases 2/2 hosts
        OCEANFS_WRITE_BEHIND=2K OCEANFS_READ_AHEAD=enable TEST_TRIALS=$((long ? 30 : 4)) \
            variant="$variant, both hints" cases 2/2 random small
        cases 2/2 routes broken_series
        cases 2/2 safety
    fi
    TEST_TRIALS=$((long ? 100 : 10)) cases 2/2 random small
    TEST_TRIALS=$((long ? 30 : 3)) cases 2/2 sequences
    if [ -x "$programs/hdf5" ]; then
        cases 2/2 hdf5
    else
        skip "hdf5, $variant" "configure found no parallel HDF5"
    fi
    check "oceanfs-info --check says $5 of locks, $variant" locks_are "$5"
}

# As on a small cluster whose head node exports /home: rank 0 sees a local disk, and rank 1 sees NFS.
rank_0_on_the_server() {
    # shellcheck disable=SC2317 # mpi_run calls it
    host_list() { echo server,node2; }
    "$CLUSTER_SSH" server mount --bind "$CLUSTER_DIR/export/fs" "$CLUSTER_FS" || return
    [ "$(mpi_run 2 stat -f -c %T "$scratch" | sort | xargs)" = "ext2/ext3 nfs" ] &&
        run_cases 2/2 hosts records_{independent,collective} holes_{independent,collective} sync_one_handle
}

check "hosts, with rank 0 on the NFS server" rank_0_on_the_server
check "no record is read twice through the shared pointer" pointer_holds
on_mount "$scratch" vers=4.2 'vers=4\.2,.*local_lock=none' global ok
on_mount "$CLUSTER_FS_NOLOCK" vers=3,nolock 'vers=3,.*nolock' local FAILED
