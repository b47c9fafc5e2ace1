#!/bin/bash
# Runs inside the cluster, and shows that the tests there are placed as moosefs.test says.
# shellcheck source=test/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

placed() {
    local expected=123333 found
    [ "$TEST_PLACEMENT" = uneven ] || expected=123123
    # shellcheck disable=SC2016 # each rank expands these
    found=$(mpi_run 6 sh -c 'echo $PMI_RANK $(hostname) $(findmnt -no SOURCE -T "$scratch")' | sort)
    echo "$found"
    [ "$(sed -n 's/^. node\(.\) mfs#.*/\1/p' <<<"$found" | tr -d '\n')" = $expected ]
}

check "six ranks are on three hosts, each with MooseFS mounted" placed
