#!/bin/bash
# Runs inside nfscluster's machine, with no hosts. MPICH treats it as several nodes, so that their
# messages go through the device.
# shellcheck source=test/mpi/cases.sh
. "$(dirname "$0")/../mpi/cases.sh"

export FI_PROVIDER='verbs;ofi_rxm'

cases 2/2 hosts every_message_size
cases 3/3 hosts every_message_size
TEST_TRIALS=$((long ? 100 : 15)) cases 4/2 random small
TEST_TRIALS=$((long ? 5 : 1)) cases 2/2 random mebibytes
check "the device carried messages" \
    grep -vx 0 /sys/class/infiniband/rxe0/ports/1/hw_counters/rdma_sends
