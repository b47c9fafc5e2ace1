/* Opening and closing. Rank 0 goes first and alone, then tells the others what it found. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "file.h"
#include "stall.h"
#include "text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct findings {
    ofs_error error, group_error;
    int amode;
    int64_t type; /* from statfs */
    bool on_oceanfs;
    uint64_t id, team_id, group;
    uint64_t info_hash;
    struct ofs_file_facts facts;
    struct ofs_hints hints;
};

static bool legal_amode(int amode)
{
    bool read_only = amode & MPI_MODE_RDONLY, both = amode & MPI_MODE_RDWR;

    return read_only + both + !!(amode & MPI_MODE_WRONLY) == 1 &&
           !(read_only && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL)) &&
           !(both && amode & MPI_MODE_SEQUENTIAL);
}

static int open_flags(int amode, bool first)
{
    int flags = amode & MPI_MODE_RDONLY ? O_RDONLY : O_RDWR;

    if (amode & MPI_MODE_WRONLY)
        flags = O_WRONLY;
    if (first && amode & MPI_MODE_CREATE)
        flags |= O_CREAT | (amode & MPI_MODE_EXCL ? O_EXCL : 0);
    return flags;
}

static uint64_t new_id(void)
{
    static atomic_uint serial;
    double unique[] = {ofs_now(), getpid(), atomic_fetch_add(&serial, 1)};

    return ofs_hash(0, unique, sizeof unique) >> 1 | 1;
}

static ofs_error prepare(struct ofs_file *file, MPI_Comm comm, const char *name, int amode)
{
    *file = (struct ofs_file){.comm = comm,
                              .amode = amode,
                              .name = strdup(name),
                              .path = ofs_absolute_path(name),
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .flat_type = MPI_BYTE,
                              .flat_type_bytes = 1,
                              .stats = {.phase = OFS_T_OPEN, .since = ofs_now()}};
    ofs_error error = ofs_first_error(ofs_mpi(PMPI_Comm_rank(comm, &file->rank)),
                                      ofs_mpi(PMPI_Comm_size(comm, &file->size)));

    file->store = ofs_store(file->name, open_flags(amode, file->rank == 0), &file->stats);
    file->shared.store = ofs_store(NULL, O_RDWR | O_CREAT, &file->shared.uncounted);
    ofs_view_init(&file->view);
    if (!file->name || !file->path)
        return ofs_fail(OFS_E_MEMORY);
    return legal_amode(amode) ? error : ofs_fail(OFS_E_AMODE);
}

static void destroy(struct ofs_file *file)
{
    /* A descriptor is still open here only after a failure, which is the error to report. */
    (void)ofs_store_close(&file->store);
    ofs_team_give_back(file->team);
    ofs_view_free(&file->view);
    free(file->scratch.data);
    free(file->shared.path);
    free(file->name);
    free(file->path);
}

/* Weaker coherence between hosts cannot be seen through a handle that does not both read and write
 * on its own. */
static bool wants_group(const struct findings *found)
{
    const int64_t *values = found->hints.values;

    return values[OFS_GROUP_LOCK] == OFS_ENABLE ||
           (values[OFS_GROUP_LOCK] == OFS_AUTOMATIC && found->on_oceanfs &&
            (!(found->amode & MPI_MODE_RDWR) || values[OFS_NO_INDEP_RW]));
}

static ofs_error go_first(struct ofs_file *file, struct findings *found,
                          struct ofs_complaints *complaints)
{
    ofs_error error = ofs_store_stat(&file->store, &found->facts);

    if (error)
        return error;
    found->on_oceanfs =
        ofs_store_type(&file->store, &found->type) == OFS_OK && ofs_is_oceanfs(found->type);
    ofs_hints_from_environment(&found->hints, file->name, file->path, complaints);
    ofs_hints_settle(&found->hints, ofs_defaults(found->type, found->facts.preferred_bytes));
    if (wants_group(found))
        found->group_error = ofs_store_start_group(&file->store);
    found->group = file->store.group;
    found->id = new_id();
    return OFS_OK;
}

static void take_findings(struct ofs_file *file, const struct findings *found)
{
    file->id = found->id;
    file->on_oceanfs = found->on_oceanfs;
    file->store.is_local = ofs_mount(found->type).kind == OFS_LOCAL;
    /* Elsewhere, large system calls are worth more than a fast copy. */
    file->stalls = file->store.is_local && ofs_processor_stalls();
    file->store.group = found->group;
    /* The rules hold even if some ranks fail to join, since the others cannot leave. */
    file->grouped = found->group != 0;
    file->defaults = ofs_defaults(found->type, found->facts.preferred_bytes);
    file->call_bytes = ofs_clamp(2 * found->facts.preferred_bytes, 8 * OFS_KIB, 64 * OFS_KIB);
    if (file->amode & MPI_MODE_APPEND)
        file->pointer = found->facts.bytes;
    ofs_shared_reset(file, file->pointer);
}

static ofs_error open_together(struct ofs_file *file, MPI_Info info, ofs_error error)
{
    struct ofs_complaints complaints;
    struct findings found = {.amode = file->amode};
    struct ofs_team *offered = NULL;

    complaints.count = 0;
    ofs_hints_init(&found.hints);
    error = ofs_first_error(error, ofs_hints_from_info(&found.hints, info, &complaints));
    uint64_t info_hash = found.info_hash =
        ofs_hash(0, found.hints.values, sizeof found.hints.values);
    if (file->rank == 0) {
        found.error = ofs_error_on_rank(error ? error : go_first(file, &found, &complaints), 0);
        if (!found.error)
            offered =
                ofs_team_take(0, file->size, ofs_team_order_hash(ofs_team_order(&found.hints)), 0);
        found.team_id = offered ? offered->id : 0;
    }
    error =
        ofs_first_error(error, ofs_mpi(PMPI_Bcast(&found, sizeof found, MPI_BYTE, 0, file->comm)));
    if (found.error)
        return found.error;
    take_findings(file, &found);

    ofs_error team_error = ofs_adopt_hints(file, &found.hints, offered, found.team_id);
    if (team_error)
        return team_error;
    file->store.writes_behind = file->shared.store.writes_behind =
        ofs_mount(found.type).kind == OFS_WRITE_BEHIND && file->team->node.count > 1;
    if (found.amode != file->amode)
        error = ofs_fail(OFS_E_NOT_SAME);
    if (!error && (!file->hints.values[OFS_NO_INDEP_RW] || ofs_is_aggregator(file->team)))
        error = ofs_store_open(&file->store);
    file->store.path = file->path;

    struct ofs_tally tally = ofs_tally(error);
    tally.warning = ofs_first_error(found.group_error, file->store.group_error);
    tally.flags = info_hash == found.info_hash ? 0 : OFS_OTHER_HINTS;
    if (file->store.writes_behind)
        tally.flags |= ofs_probe_locks(file);
    if (ofs_vote(file, &tally))
        return tally.error;
    file->locks_broken = tally.flags & OFS_NO_LOCKS;
    ofs_voice_complaints(file, &complaints);
    ofs_warn_of_tally(file, &tally);
    return OFS_OK;
}

ofs_error ofs_open(MPI_Comm comm, const char *name, int amode, MPI_Info info,
                   struct ofs_file **opened)
{
    struct ofs_file spare; /* keeps a rank without memory in the collective */
    struct ofs_file *allocated = malloc(sizeof *allocated);
    struct ofs_file *file = allocated ? allocated : &spare;
    ofs_error error = prepare(file, comm, name, amode);

    error = open_together(file, info, allocated ? error : ofs_fail(OFS_E_MEMORY));
    ofs_enter(&file->stats, OFS_T_NONE);
    if (error) {
        destroy(file);
        free(allocated);
    }
    *opened = error ? NULL : allocated;
    return error;
}

static ofs_error remove_files(struct ofs_file *file, bool pointer_file)
{
    /* The pointer file holds nothing of the user's, so its fate is no error of theirs. */
    if (pointer_file && ofs_shared_path(file))
        (void)ofs_store_delete(file->shared.path);
    return file->amode & MPI_MODE_DELETE_ON_CLOSE ? ofs_store_delete(file->path) : OFS_OK;
}

ofs_error ofs_close(struct ofs_file *file)
{
    ofs_lock_collective(file);

    struct ofs_tally tally = ofs_tally(file->grouped ? ofs_store_sync(&file->store) : OFS_OK);
    tally.error = ofs_first_error(tally.error, ofs_store_close(&file->store));
    tally.warning = file->store.group_error;
    tally.flags = file->shared.path ? OFS_POINTER_FILE : 0;
    (void)ofs_store_close(&file->shared.store);

    ofs_error error = ofs_vote(file, &tally);
    bool pointer_file = tally.flags & OFS_POINTER_FILE;
    if (pointer_file || file->amode & MPI_MODE_DELETE_ON_CLOSE)
        error = ofs_first_error(
            error, ofs_agree(file, file->rank == 0 ? remove_files(file, pointer_file) : OFS_OK));
    ofs_warn_of_tally(file, &tally);
    if (file->hints.values[OFS_REPORT] != OFS_REPORT_NONE)
        ofs_report(file);
    ofs_unlock(file, OFS_OK);
    destroy(file);
    free(file);
    return error;
}

ofs_error ofs_delete(const char *name)
{
    return ofs_store_delete(name);
}
