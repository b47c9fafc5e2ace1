# shellcheck shell=bash
# What the tests of oceanfs-accept share.

# shellcheck source=test/tools/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

accept=$builddir/tools/oceanfs-accept
result=$workdir/result.txt
[ "$face" != preload ] || export OCEANFS_LIBRARY=$TEST_PRELOAD

# set_launch RANKS: makes $launch the launcher that mpi_run would use, but without liboceanfs.
set_launch() {
    launch=("$mpiexec")
    place_ranks "$1" '' || return
    [ -e "$workdir/yield.so" ] ||
        cc -O2 -shared -fPIC -o "$workdir/yield.so" "$srcdir/test/support/yield.c" || return
    launch+=(-n "$1" env LD_PRELOAD="${EXTRA_PRELOAD:-} $workdir/yield.so")
}

# accepts STATUS RANKS [OPTION]...: a small run in $directory, which it must leave empty. $wrapper
# goes in front of the launcher.
accepts() {
    directory=${directory:-$(fresh_directory)}
    rm -f "$result"
    set_launch "$2" &&
        ends "$1" "$accept" -o "$result" -p block -s 1M "${@:3}" "$directory" \
            ${wrapper:+"$wrapper"} "${launch[@]}" && diff /dev/null <(ls -A "$directory")
}

# summary_has PATTERN...: each matches a line before the first step.
summary_has() {
    local pattern
    for pattern; do
        sed '/^====/q' "$result" | grep -E -- "$pattern" || ! echo "no line matches: $pattern" || return
    done
}

# A row of the table of times with both the driver's and stock's, and their ratio.
is_compared() {
    awk -v pattern="$1" '$1 == pattern && $2 == "write" && $3 > 0 && $4 > 0 {
        right = $5 >= ($4 - 0.05) / ($3 + 0.05) - 0.005 && $5 <= ($4 + 0.05) / ($3 - 0.05) + 0.005 }
        END { exit !right }' "$result"
}
