# shellcheck shell=bash
# For tests that start each rank in a container, with the command in the array `container`.

# shellcheck source=test/mpi/cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/../mpi/cases.sh"

# reported RANKS/NODES: runs job.c on two files, and leaves their reports in $report.
report=$workdir/report.json
reported() {
    rm -f "$report"
    OCEANFS_REPORT=json OCEANFS_REPORT_FILE=$report OCEANFS_STRIPING_UNIT=4K \
        job "$1" "oceanfs:$(fresh)" "oceanfs:$(fresh)"
}

placement() {
    jq -c '{nodes, paths, domains: .storage.domains, aggregators: [.aggregators[] | {rank, domain}]}' "$report"
}

# placed_as_usual RANKS/NODES: nodes, aggregators and domains are those of a job without containers.
placed_as_usual() {
    local usual
    usual=$(container=() && reported "$1" >&2 && placement) && reported "$1" &&
        diff <(echo "$usual") <(placement)
}

shares_memory() {
    placed_as_usual "$1" && warned 0 && jq -se 'length == 2 and all(.shared_memory)' "$report"
}

goes_by_messages() {
    placed_as_usual "$1" && warned 1 --sharens &&
        jq -se 'length == 2 and all(.shared_memory == false)' "$report"
}
