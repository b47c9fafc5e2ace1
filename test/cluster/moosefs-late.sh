#!/bin/bash
# Runs inside a cluster whose clients are late in dropping what another host has overwritten.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

TEST_LOCKS=global TEST_VISIBLE=read-write cases 2/2 hosts sync_one_handle sync_read_only_reader \
    visible_own_handles shared_writes
