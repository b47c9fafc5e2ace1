#!/bin/bash
# Runs inside lustrecluster, on four hosts. It counts the requests that creating, writing, reading and
# closing cost the servers. If the MPICH has ROMIO's lustre: driver, they must be no more than its.
# shellcheck source=test/cluster/lustre-clients.sh
. "$(dirname "$0")/lustre-clients.sh"

rival=
! grep -qsa ADIOI_LUSTRE_ "$libdir/libmpi.so" || rival=lustre:
ranks=8

# requests PREFIX PROGRAM ARG...: runs it, and prints a line "KIND COUNT" for each kind of request.
requests() {
    sh -c "$drop_caches && $clear_counters" &&
        TEST_PREFIX=$1 mpi_run --nodes 4 "$ranks" "$builddir/test/model/$2" "${@:3}" >/dev/null &&
        sh -c "$drop_caches && $save_counters" || return
    printf '%s %s\n' locks "$(counted ldlm_extent_enqueue)" revocations "$(counted ldlm_bl_callback)" \
        writes "$(counted ost_write)" reads "$(counted ost_read)" flocks "$(counted ldlm_flock_enqueue)" \
        glimpses "$(counted ldlm_glimpse_enqueue)" syncs "$(counted 'ost_sync|mds_sync')" \
        metadata "$(counted 'ldlm_ibits_enqueue|mds_close|mds_getattr')" \
        read_kib "$(awk '$1 == "read_bytes" { sum += $7 } END { print int(sum / 1024) }' "$workdir/counters")"
}

# within COUNTS KIND=MOST...: a MOST of "rival" is what lustre: took, where there is one.
within() {
    local bound count most
    for bound in "${@:2}"; do
        count=$(sed -n "s/^${bound%=*} //p" <<<"$1") most=${bound#*=}
        [ "$most" != rival ] || most=$(sed -n "s/^${bound%=*} //p" <<<"${theirs:-$1}")
        [ "$count" -le "$most" ] || { echo "$count ${bound%=*}, and not at most $most" && return 1; }
    done
}

# row TITLE 'KEY=NUMBER...' BOUND...: a new file is written, and then read and checked.
row() {
    local directory ours theirs='' read_back keys
    read -ra keys <<<"paired=1 collective=1 $2"
    directory=$(mktemp -d "$scratch/XXXXXX") && lfs setstripe "${layout[@]}" "$directory" &&
        ours=$(requests oceanfs: workload "$directory/ours" "${keys[@]}") &&
        read_back=$(requests oceanfs: workload "$directory/ours" "${keys[@]}" reading=1) &&
        { [ -z "$rival" ] || theirs=$(requests "$rival" workload "$directory/theirs" "${keys[@]}"); }
    check "$1: $(summary "$ours")${theirs:+, against $(summary "$theirs")}" within "${ours:-flocks 1}" flocks=0 syncs=0 "${@:3}"

    # Requests hold 32 KiB at least, on average.
    local kib=$(($(stat -c %s "$directory/ours.0") / 1024))
    check "$1: read back in $(sed -n 's/^reads //p' <<<"$read_back") requests" \
        within "${read_back:-flocks 1}" flocks=0 read_kib=$((kib + kib / 10)) reads=$((kib / 32))
    rm -r "$directory"
}

summary() {
    head -n 3 <<<"$1" | awk '{ printf "%s%s %s", (NR > 1 ? ", " : ""), $2, $1 }'
}

[ -n "$rival" ] || skip "counts beside lustre:" "this MPICH was built without Lustre's header"
lctl set_param -n 'osc.*.idle_timeout=0' 'llite.*.hybrid_io=0' || exit
# In a slow run the kernel's timed write-back would add requests and syncs that are not the driver's.
# So it waits an hour. With 0 the first dirty page would wake it at once.
timer=/proc/sys/vm/dirty_writeback_centisecs
period=$(<$timer) && echo 360000 >$timer || exit

# Each stripe may take one request that is not full.
layout=(--stripe-count 4 --stripe-size 1M)
few=(locks=4 revocations=4 reads=0 glimpses=4)
plain=("${few[@]}" metadata=rival)
cube='piece=1024 pieces=8192 per_call=8192'
row "pieces of 1 KiB, 64 MiB" "$cube" "${plain[@]}" writes=20
row "a block each, 64 MiB" 'piece=8388608 pieces=1' "${plain[@]}" writes=20
row "calls of 47,008 bytes, 16 MiB" 'piece=47008 pieces=44' "${plain[@]}" writes=8
row "pieces of 64 bytes, 8 MiB" 'piece=64 pieces=16384 per_call=16384' "${plain[@]}" writes=8
# A request holds 256 pieces. lustre: takes fewer, since it writes the holes too.
row "pieces of 4 KiB with holes, 36 MiB" 'piece=4096 gap=4096 pieces=576 per_call=576' "${plain[@]}" writes=24

ranks=4 cube='piece=1024 pieces=16384 per_call=16384'
layout=(-E 4M -c 1 -S 1M -E 16M -c 2 -E -1 -c 4)
# Hosts share the stripes of the first two components, so each of their blocks may take a lock.
row "a progressive layout" "$cube" locks=20 revocations=16 reads=0 writes=24

# Each host writes, since each takes a lock.
layout=(--stripe-count 1 --stripe-size 1M)
row "four hosts on one stripe" "$cube" "${few[@]}" writes=20
OCEANFS_HINTS='*:cray_cb_write_lock_mode=2:cray_cb_nodes_multiplier=4' \
    row "the same with Cray's hints" "$cube" "${few[@]}" writes=20
layout=(-E 4M -c 1 -S 1M -E -1 -c 2)
row "four hosts on a narrow progressive layout" "$cube" locks=64 revocations=8 reads=0
layout=(--stripe-count 1 --stripe-size 1M)
lctl set_param -n 'llite.*.hybrid_io=1' || exit
row "the same where large writes are direct" "$cube" locks=0 revocations=4 reads=0 writes=16
lctl set_param -n 'llite.*.hybrid_io=0' || exit

opens() {
    local ours theirs=''
    ours=$(requests '' apps open write "oceanfs:$scratch/opened") || return
    [ -z "$rival" ] || theirs=$(requests '' apps open write "$rival$scratch/also-opened") || return
    echo "$ours" "$theirs"
    within "$ours" metadata=rival glimpses=4 flocks=0
}
ranks=8
check "twenty opens take no more requests than with lustre:, and ask no server for the size" opens

overstripes() {
    OCEANFS_HINTS="*:$1" mpi_run 2 "$builddir/test/model/workload" "$scratch/$2" pieces=1 &&
        lfs getstripe --stripe-count "$scratch/$2.0" | grep -x "$2"
}
check "overstriping_ratio puts so many stripes on each server" overstripes overstriping_ratio=3 12
check "or lets striping_factor exceed the servers" overstripes overstriping_ratio=2:striping_factor=6 6

echo "$period" >$timer
