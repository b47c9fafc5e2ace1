# shellcheck shell=bash
# The cases that each piece of the report's advice rests on. advice.sh times them, and advice.test
# checks which advice they draw.

# shellcheck source=test/model/model.sh
. "$(dirname "${BASH_SOURCE[0]}")/model.sh"
unset "${!OCEANFS@}" ROMIO_HINTS

# Prints a case a line: advice id | storage | title | the workload | what follows the advice.
#
# An id in brackets must not be drawn, and the case shows what following it would gain.
# A word in capitals is a variable, and workload.c has the other words. Without any, each rank
# makes 100 independent writes of 47,008 bytes between those of the others, as in ior-hard.
# With app=NAME it is an application of apps.sh, and the words are `read` and those of apps.c.
workloads() {
    local all='group gpfs lustre' threads=MPIR_CVAR_DEFAULT_THREAD_LEVEL=MPI_THREAD_MULTIPLE
    local behind=OCEANFS_WRITE_BEHIND=enable ahead=OCEANFS_READ_AHEAD=enable none_kept=OCEANFS_WRITE_BEHIND=64
    local strided='piece=1024 pieces=128 per_call=128' wide='piece=1024 pieces=8192 per_call=8192'
    local fine='piece=64 pieces=65536 per_call=65536' tiny='piece=250 pieces=32768'
    local sieved='piece=256 gap=256 pieces=128 per_call=128 apart=1' more='pieces=16384 per_call=16384'
    local fields='piece=1024 pieces=4096 both_ways=1 collective=1'
    cat <<END
write_behind|$all|ior-hard||$behind
write_behind|$all|ior-hard, collective|collective=1 $threads|$behind
write_behind|group|a file for each process|own_files=1 piece=250000|$behind
write_behind|group|scattered|scattered=1 gap=200000|$behind
write_behind|group|more than its memory||OCEANFS_WRITE_BEHIND=2M
write_behind|group|a sync every 50 calls|sync_every=50|$behind
write_behind|$all|strided|$strided|$behind
(write_behind)|group|each write is read back|both_ways=1 read_back=1|$behind
(write_behind)|group|a sync every 10 calls|sync_every=10|$behind
(write_behind)|group|atomic mode|atomic=1|$behind
read_ahead|$all|ior-hard|reading=1|$ahead
read_ahead|$all|ior-hard, collective|reading=1 collective=1|$ahead
read_ahead|group|a file for each process|reading=1 own_files=1 piece=250000|$ahead
read_ahead|group|far apart|reading=1 piece=512 gap=100000|$ahead
(read_ahead)|group|scattered|reading=1 scattered=1|$ahead
small_independent_writes|group|ior-hard, nothing kept|$none_kept|per_call=100 collective=1
small_independent_writes|local|250 bytes a call|$tiny|per_call=32768 collective=1
(small_independent_writes)|group|ior-hard, each call collective||collective=1
(small_independent_writes)|local|ior-hard, each call collective||collective=1
small_independent_reads|$all|scattered|reading=1 scattered=1|scattered=0 per_call=100 collective=1
small_independent_reads|local|250 bytes a call|reading=1 $tiny|per_call=32768 collective=1
small_collective_writes|local|250 bytes a call|collective=1 $tiny|per_call=32768
small_collective_reads|local|250 bytes a call|reading=1 collective=1 $tiny|per_call=32768
small_collective_reads|group|scattered|reading=1 collective=1 scattered=1|scattered=0 per_call=100
strided_independent_writes|$all|nothing kept|$none_kept $strided|collective=1
(strided_independent_writes)|local8 local|64-byte pieces|$fine|collective=1
strided_independent_reads|$all|one wide call|reading=1 $wide|collective=1
(strided_independent_reads)|local8|64-byte pieces|reading=1 $fine|collective=1
(strided_independent_reads)|group|narrow calls|reading=1 piece=1024 pieces=4096 per_call=128|collective=1
(strided_independent_reads)|group|a region for each rank|reading=1 $wide gap=1024 apart=1|collective=1
aggregation_disabled|$all|writes|collective=1 $strided OCEANFS_CB_WRITE=disable|OCEANFS_CB_WRITE=automatic
(aggregation_disabled)|local8|writes|collective=1 $fine OCEANFS_CB_WRITE=disable|OCEANFS_CB_WRITE=automatic
aggregation_disabled|group|reads|reading=1 collective=1 $wide OCEANFS_CB_READ=disable|OCEANFS_CB_READ=automatic
(aggregation_disabled)|local8|reads|reading=1 collective=1 $fine OCEANFS_CB_READ=disable|OCEANFS_CB_READ=automatic
atomic_mode|$all|interleaved writes|collective=1 atomic=1 $strided|atomic=0
(atomic_mode)|local8|interleaved writes|collective=1 atomic=1 $fine|atomic=0
piecewise_writes|gpfs|close pieces|$sieved|OCEANFS_DS_WRITE=enable
piecewise_writes|gpfs|collective, with holes|$fields gap=512 per_call=2048|OCEANFS_DS_WRITE=enable
piecewise_writes|local|close pieces|$sieved $more OCEANFS_DS_WRITE=disable|OCEANFS_DS_WRITE=automatic
piecewise_writes|group|under a group lock|$sieved|OCEANFS_DS_WRITE=enable OCEANFS_GROUP_LOCK=disable
(piecewise_writes)|lustre|close pieces, mapped|$sieved|OCEANFS_DS_WRITE=enable
piecewise_reads|$all|close pieces|reading=1 $sieved OCEANFS_DS_READ=disable|OCEANFS_DS_READ=automatic
piecewise_reads|local|close pieces|reading=1 $sieved $more OCEANFS_DS_READ=disable|OCEANFS_DS_READ=automatic
holes|gpfs lustre local|a call for each of 2 fields|$fields passes=2 per_call=2048 OCEANFS_DS_WRITE=enable|passes=1 per_call=4096
(holes)|gpfs|E3SM: a call for each record, with holes|$fields gap=512 per_call=2048|per_call=4096
(small_window)|$all|32 KiB, for 128 MiB|$fields $more OCEANFS_CB_BUFFER_SIZE=32K|OCEANFS_CB_BUFFER_SIZE=16M
many_syncs|group local|after each call|sync_every=1|sync_every=100
write_behind|$all|HDF5 as WRF|app=hdf5:vars $threads|$behind
write_behind|$all|PnetCDF as WRF|app=pnetcdf:vars $threads|$behind
small_collective_writes|$all|PnetCDF as WRF|app=pnetcdf:vars|joined
small_collective_reads|$all|PnetCDF as WRF|app=pnetcdf:vars read|joined
(small_independent_reads)|group lustre|HDF5 as WRF: its metadata|app=hdf5:vars read|collective_metadata
shared_blocks|gpfs lustre|HDF5 as FLASH|app=hdf5:flash|collective
small_independent_writes|group|HDF5, a column slab|app=hdf5:slab|collective
small_independent_reads|group lustre|HDF5, a column slab|app=hdf5:slab read|collective
strided_independent_writes|group|PnetCDF, a column slab|app=pnetcdf:slab|collective
strided_independent_reads|$all|PnetCDF, a column slab|app=pnetcdf:slab read|collective
(unaligned)|group gpfs|HDF5, two arrays cut by rows|app=hdf5:edges|alignment=4194304
(unaligned)|group gpfs|PnetCDF, two arrays cut by rows|app=pnetcdf:edges|alignment=4194304
(no_shared_memory)|$all|one wide call|collective=1 $wide no_memfd=1|no_memfd=0
END
    # Without threads, liboceanfs cannot write collective calls behind. The built-in driver can.
    [ "$face" = adio ] || echo 'small_collective_writes|group|ior-hard, without threads|collective=1|per_call=100'
}

# workload SHAPE STORAGE WORD...: prints its seconds, and leaves its reports in $report.
# The storage is a profile, or the page cache: `local` with 2 ranks, or `local8` with 8.
report=$workdir/report.json
workload() {
    local word app='' direction=write program words=()
    local command=(env OCEANFS_REPORT=json "OCEANFS_REPORT_FILE=$report")
    for word in "${@:3}"; do
        case $word in
        app=*) app=${word#app=} ;;
        read) direction='read' ;;
        [[:upper:]]*) command+=("$word") ;;
        *) words+=("$word") ;;
        esac
    done
    if [ "$app" ]; then
        program=$(program_for "$app") && rm -f "$scratch/app" || return
        [ $direction = write ] ||
            OCEANFS_ALL=1 on_model "$1" "$2,slow=0.001,dirty_mib=512" "$program" "${app#*:}" write "$scratch/app" >/dev/null || return
        command+=(OCEANFS_ALL=1 "$program" "${app#*:}" "$direction" "$scratch/app" 1 "${words[@]}")
    else
        command+=("$builddir/test/model/workload" "$scratch/file" "${words[@]}")
    fi
    rm -f "$report" "$scratch"/file.*
    case ${2%%,*} in
    local) mpi_run 2 env OCEANFS_FILE_SYSTEM=local "${command[@]}" ;;
    local8) mpi_run 8 env OCEANFS_FILE_SYSTEM=local "${command[@]}" ;;
    *) on_model "$1" "$2" "${command[@]}" ;;
    esac
}

# drew ID: the last workload drew that advice, or did not if it is in brackets.
drew() {
    jq -e -s --arg id "$1" '[.[].advice[].id] as $ids | length > 0 and
        if $id | startswith("(") then all($ids[]; "(\(.))" != $id) else any($ids[]; . == $id) end' \
        "$report" >/dev/null
}
