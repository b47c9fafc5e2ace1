#!/bin/bash
# Runs inside minicluster, for test/extra/accept.test.
# shellcheck source=test/tools/accept.sh
. "$(dirname "$0")/../tools/accept.sh"

passes_on_hosts() {
    accepts 0 4 -p cube1024 -s 4M && is_compared cube1024 &&
        summary_has '^oceanfs-accept: PASSED$' 'ok +4 ranks on 3 hosts' 'ok +a byte-range lock' \
            'ok +shared mappings fail between hosts'
}
check "it passes on three hosts" passes_on_hosts

# MooseFS's client writes behind, so this setting is false.
finds_a_wrong_setting() {
    OCEANFS_FILE_SYSTEM=local accepts 1 3 &&
        summary_has 'FAILED +cases of consistency: .*holes_own_handles' 'with OCEANFS_FILE_SYSTEM=unknown' \
            'FAILED +the driver uses shared mappings.*OCEANFS_MAPPED_WRITES=disable' &&
        sed -n '/^==== The failed cases/,$p' "$result" | grep -x 'ok holes_own_handles'
}
check "it finds caches that disagree, and a setting that helps" finds_a_wrong_setting

# The hosts are namespaces of one kernel, so their mappings of its own disk agree.
names_the_setting_for_mappings() {
    directory=$(mktemp -d -p "$workdir")
    OCEANFS_FILE_SYSTEM=gpfs accepts 0 3 && summary_has 'note +shared mappings agree.*OCEANFS_MAPPED_WRITES=enable' &&
        OCEANFS_FILE_SYSTEM=gpfs OCEANFS_MAPPED_WRITES=enable accepts 0 3 &&
        summary_has 'ok +shared mappings agree between hosts, and the driver uses them'
}
check "it names the setting for mappings where they agree" names_the_setting_for_mappings

finds_a_private_directory() {
    directory=$(mktemp -d -p /dev/shm)
    accepts 1 3 && summary_has 'do not share .*: node[23] node[23]$'
}
check "it names the hosts that lack the directory" finds_a_private_directory
