#!/bin/bash
# Runs inside the cluster, and is short: the placement itself, then MPI tests on all three hosts.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

placed() {
    local expected=123333 found
    [ "$TEST_PLACEMENT" = uneven ] || expected=123123
    # shellcheck disable=SC2016 # each rank expands these
    found=$(mpi_run 6 sh -c 'echo $PMI_RANK $(hostname) $(findmnt -no SOURCE -T "$scratch")' | sort)
    echo "$found"
    [ "$(sed -n 's/^. node\(.\) mfs#.*/\1/p' <<<"$found" | tr -d '\n')" = $expected ]
}

check "six ranks are on three hosts, each with MooseFS mounted" placed
TEST_TRIALS=10 cases 5/3 random small
[ ! -x "$programs/hdf5" ] || cases 4/3 hdf5
cases 4/3 reported wronly_holes append_shared eof_count_coll
cases 4/3 files visibility later_write_wins size_follows_own_write
# These do not depend on the placement, so once is enough.
if [ "$TEST_PLACEMENT" = uneven ]; then
    TEST_LOCKS=global TEST_VISIBLE=read-write cases 3/3 hosts
    cases 3/3 safety
    # The client has about ten threads, which so many ranks on one host could use up by waiting.
    cases 7/2 hosts holes_long_calls
    cases 13/2 safety read_after_small_collectives
    TEST_TRIALS=3 cases 4/3 sequences
    OCEANFS_WRITE_BEHIND=enable OCEANFS_READ_AHEAD=2K TEST_TRIALS=4 variant="both hints" cases 4/3 random small
    cases 3/3 routes series broken_series ragged_edges_twice
fi
