#!/bin/bash
# Runs inside lustrecluster.
# shellcheck source=test/cluster/lustre-clients.sh
. "$(dirname "$0")/lustre-clients.sh"

# locks_in PROGRAM CASE...: prints how many lock requests the clients make in those cases.
locks_in() {
    sh -c "$clear_counters" && run_cases 2/2 "$@" >&2 && sh -c "$save_counters" &&
        counted ldlm_flock_enqueue
}

# Atomic mode shows that the counter counts.
locks_only_when_asked() {
    local plain atomic
    plain=$(locks_in hosts {records,holes}_{independent,collective,own_handles} sync_one_handle) &&
        atomic=$(locks_in hosts atomic_visibility) || return
    echo "$plain lock requests by default, and $atomic in atomic mode"
    [ "$plain" -eq 0 ] && [ "$atomic" -gt 0 ]
}

requests_for_holes() {
    TEST_BEFORE="$drop_caches && $clear_counters" TEST_AFTER=$save_counters \
        run_cases 2/2 servers holes_in_an_old_file >>"$workdir/holes" 2>&1 && counted 'ost_read|ost_write'
}

at_most_twice() {
    cat "$workdir/holes"
    [ "${1:-0}" -gt 0 ] && [ "$1" -le $((2 * ${2:-0})) ]
}

# The object servers drop the second host, which learns of it at its next request.
survives_eviction() {
    local instance uuid
    instance=$("$CLUSTER_SSH" node2 lfs getname "$CLUSTER_FS") &&
        uuid=$(lctl get_param -n "llite.${instance%% *}.uuid") || return
    TEST_BEFORE="lctl set_param 'obdfilter.*.evict_client=$uuid'" \
        TEST_AFTER="'$CLUSTER_SSH' node2 'sync; lfs df $CLUSTER_FS'; true" \
        run_cases 2/2 servers loss_before_close &&
        lctl get_param -n "osc.*-osc-${instance:7:16}.state" | grep EVICTED
}

# close_fails COMMAND UNDO: between the write and the close, the command makes the servers fail.
close_fails() {
    TEST_BEFORE=$1 TEST_AFTER=$2 run_cases 2/2 servers loss_before_close &&
        grep -x 'the close failed on 2 of 2 ranks' "$workdir/cases.out"
}

is_accepted() {
    local launch=("$mpiexec")
    [ "$face" != preload ] || export OCEANFS_LIBRARY=$TEST_PRELOAD
    place_ranks 2 2
    "$builddir/tools/oceanfs-accept" -o "$workdir/accepted" -t 900 -p cube1024 -s 4M "$scratch" \
        "${launch[@]}" -n 2 env LD_PRELOAD="$EXTRA_PRELOAD" &&
        grep -x 'oceanfs-accept: PASSED' "$workdir/accepted" &&
        grep -E '^  ok +shared mappings agree between hosts, and the driver uses them' "$workdir/accepted"
}

# With plain calls, and none of the driver's.
truncation_drops_data() {
    echo data >"$scratch/cut" && sh -c "$drop_caches" && truncate -s 1 "$scratch/cut" &&
        truncate -s 5 "$scratch/cut" && sh -c "$drop_caches" || exit
    [ "$(tr -d '\0' <"$scratch/cut")" = d ]
}

check "the second host has Lustre mounted" "$CLUSTER_SSH" node2 findmnt --types lustre --target "$scratch"
TEST_VISIBLE=all cases 2/2 hosts
cases 2/2 safety
cases 2/2 safety writer_between_the_calls holes_stay_cheap_beside_a_handle truncated_meanwhile
TEST_TRIALS=$((long ? 100 : 10)) cases 2/2 random small
shrinks=1
if ! truncation_drops_data; then
    shrinks=0
    skip "sequences that shrink the file" \
        "these servers keep what a truncation cuts off, as osd-wbcfs of Lustre 2.17.57 does"
fi
TEST_SHRINKS=$shrinks TEST_TRIALS=$((long ? 30 : 6)) cases 2/2 sequences
if [ -x "$programs/hdf5" ]; then
    cases 2/2 hdf5
else
    skip hdf5 "configure found no parallel HDF5"
fi
check "no lock is requested by default" locks_only_when_asked
exact=$(requests_for_holes)
sieved=$(OCEANFS_HINTS='*:romio_ds_write=enable' requests_for_holes)
check "a collective write with holes: ${exact:-failed} requests, against ${sieved:-failed} with sieving" \
    at_most_twice "$exact" "$sieved"
check "oceanfs-accept passes" is_accepted
check "when the servers are full, the close fails on all ranks" \
    close_fails 'lctl set_param fail_loc=0x215' 'lctl set_param fail_loc=0'
check "so it does when one is gone" \
    close_fails "lctl set_param 'osc.*OST0001-osc-[^M]*.active=0'" "lctl set_param 'osc.*OST0001-osc-[^M]*.active=1'"
check "after an eviction nothing is lost, or the close fails on all ranks" survives_eviction
