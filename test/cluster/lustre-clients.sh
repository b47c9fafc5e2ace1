# shellcheck shell=bash disable=SC2034 # the scripts that source this use the commands
# What the scripts inside lustrecluster share.

# shellcheck source=test/mpi/cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/../mpi/cases.sh"

export EXTRA_PRELOAD=$workdir/nap.so TEST_LOCKS=global
cc -O2 -shared -fPIC -o "$EXTRA_PRELOAD" "$srcdir/test/support/nap.c" || exit
lfs setstripe --stripe-count 4 --stripe-size 1M "$scratch" || exit

# The clients' counters, as commands that servers.c can run too. The servers' own have other names.
counters="'osc.*-osc-[^M]*.stats' 'mdc.*.stats' ldlm.services.ldlm_cbd.stats"
clear_counters="for name in $counters; do lctl set_param -n \"\$name=clear\" || exit; done"
save_counters="lctl get_param -n $counters >'$workdir/counters'"
drop_caches="lctl set_param -n 'ldlm.namespaces.*-osc-[^M]*.lru_size=clear' 'ldlm.namespaces.*-mdc-*.lru_size=clear'"

# counted PATTERN: the saved number of requests of those kinds.
counted() {
    awk -v kinds="^($1)\$" '$1 ~ kinds { sum += $2 } END { print sum + 0 }' "$workdir/counters"
}
