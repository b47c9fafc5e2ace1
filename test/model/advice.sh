#!/bin/bash
# `make bench-advice`: runs each case of workloads.sh as it is, and again with the advice followed.
# It fails if a case draws the wrong advice, or if advice that it draws gains less than a fifth.
#
#   ADVICE       a regular expression for the ids to run (default: all)
#   PROFILES     of group, gpfs, lustre, local and local8 (default: all)
#   SHAPE        nodes x ranks of each, on modelled storage (default: 4x2)
#   CONSTANTS    changes to the profiles in model.sh
#   REPETITIONS  of which the best counts (default: 1 on the model; always 5 in the page cache)

# shellcheck source=test/model/workloads.sh
. "$(dirname "$0")/workloads.sh"
set -o pipefail
export LC_ALL=C
: "${ADVICE:=.}" "${PROFILES:=group gpfs lustre local local8}" "${SHAPE:=4x2}" "${REPETITIONS:=1}"
changes=${CONSTANTS:+,${CONSTANTS// /,}}
least_gain=1.2

# best STORAGE WORDS
best() {
    local runs=$REPETITIONS words
    read -ra words <<<"$2"
    [[ $1 != local* ]] || runs=5
    for (( ; runs > 0; runs--)); do
        workload "$SHAPE" "$1$changes" "${words[@]}" || return
    done | sort -g | sed -n 1p
}

# row ID STORAGE TITLE WORDS FOLLOWED
row() {
    local before after verdict=''
    before=$(best "$2" "$4") || exit
    drew "$1" || verdict='WRONG ADVICE'
    after=$(best "$2" "$4 $5") || exit
    printf '%-28s %-40s %-7s' "$1" "$3" "$2"
    awk -v id="$1" -v verdict="$verdict" -v least="$least_gain" '{
        if (!verdict && id !~ /^\(/ && $1 < least * $2) verdict = "NO GAIN"
        printf " %8.4f %8.4f %7.2f %s\n", $1, $2, $1 / $2, verdict
        exit verdict != "" }' <<<"$before $after"
}

echo "MODELLED storage, $SHAPE${CONSTANTS:+, $CONSTANTS}; but local is the real page cache, with 2 ranks, and local8 with 8."
echo "Seconds from open to close. Advice in brackets is withheld. Every byte is checked."
printf '\n%-28s %-40s %-7s %8s %8s %7s\n' advice case storage 'as it is' followed gain
status=0
while IFS='|' read -r id storages title words followed; do
    for storage in $storages; do
        [[ $id =~ $ADVICE && " ${PROFILES//,/ } " == *" $storage "* ]] || continue
        row "$id" "$storage" "$title" "$words" "$followed" || status=1
    done
done < <(workloads)
exit "$status"
