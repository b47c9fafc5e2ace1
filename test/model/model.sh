# shellcheck shell=bash
# The storage model's profiles, and how to run a program on it. calls.c describes the model.

# shellcheck source=test/support/project.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/project.sh"

# constants PROFILE[,KEY=VALUE...]: prints all of the profile's constants, and then the changes.
# They are orders of magnitude, not any one machine's. `slow` stretches the storage's time, so that
# a few cores can keep up with it.
constants() {
    local profile=${1%%,*} own
    case $profile in
    group) own=magic=0x0CEAAEC0,lock=none,stripe_kib=4096,servers=8,server_mib=2000 ;;
    gpfs) own=magic=0x47504653,lock=block,stripe_kib=4096,servers=8,server_mib=2000 ;;
    lustre) own=magic=0x0BD00BD0,lock=object,stripe_kib=1024,servers=16,server_mib=1000 ;;
    *) echo "unknown profile '$profile'; there are group, gpfs and lustre" >&2 && return 2 ;;
    esac
    echo "slow=40,latency_ms=0.3,stream_mib=1500,link_mib=12000,revoke_ms=1,call_us=10,dirty_mib=0,$own${1#"$profile"}"
}

# limit NODES PROFILE BYTES: the seconds that the servers or the links need for so many bytes.
limit() {
    constants "$2" | awk -F = -v RS='[,\n]' -v nodes="$1" -v bytes="$3" '
        { value[$1] = $2 }
        END {
            servers = value["servers"] * value["server_mib"]
            links = nodes * value["link_mib"]
            print value["slow"] * bytes / 2 ^ 20 / (servers < links ? servers : links)
        }'
}

# own_driver PROFILE: prints the prefix of ROMIO's driver for it, and fails if this MPICH has none.
own_driver() {
    local name=${1%%,*}
    grep -qsa "ADIOI_${name^^}_" "$libdir/libmpi.so" && echo "$name:"
}

# program_for APP: prints the path of an application of apps.sh.
program_for() {
    case $1 in
    hdf5:*) ls "$builddir/test/model/apps_hdf5" ;;
    pnetcdf:*)
        [ -e "$workdir/apps_pnetcdf" ] || {
            use_pnetcdf && "$mpicc" -O2 "$srcdir"/test/model/apps{,_pnetcdf}.c -o "$workdir/apps_pnetcdf" "${pnetcdf_flags[@]}"
        } >&2 && echo "$workdir/apps_pnetcdf"
        ;;
    *) echo "$builddir/test/model/apps" ;;
    esac
}

# on_model NODESxRANKS PROFILE PROGRAM [ARG...]: runs it with $scratch modelled, from idle.
on_model() {
    local nodes=${1%x*} ranks=${1#*x} model
    if [ "$mpi_kind" != mpich ] || [ -n "${CLUSTER_HOSTS:-}" ]; then
        echo "the storage model needs MPICH's launcher, on one host" >&2
        return 77
    fi
    model=$(constants "$2") && : >"$workdir/model" || return
    MODEL=$model,ppn=$ranks MODEL_DIRECTORY=$(realpath "$scratch") MODEL_STATE=$workdir/model \
        MPIR_CVAR_CLIQUES_BY_BLOCK=1 EXTRA_PRELOAD="$builddir/test/model/.libs/model.so ${EXTRA_PRELOAD:-}" \
        mpi_run --nodes "$nodes" $((nodes * ranks)) "${@:3}"
}
