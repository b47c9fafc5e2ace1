#!/bin/bash
# Runs inside cephcluster.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

check "the last host has CephFS mounted" \
    "$CLUSTER_SSH" node3 findmnt --types fuse.ceph-fuse --target "$scratch"
TEST_LOCKS=global TEST_VISIBLE=read-write cases 4/3 hosts
# A trial whose hints forbid aggregating makes over 20,000 writes, each of which waits for a server.
TEST_WATCHDOG=600 TEST_TRIALS=$((long ? 200 : 20)) cases 5/3 random small
TEST_TRIALS=$((long ? 50 : 4)) cases 4/3 sequences
