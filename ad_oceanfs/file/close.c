#include "close.h"
#include "../comm/pool.h"
#include "../storage/directory.h"
#include "../storage/path.h"
#include "control.h"
#include "handles.h"
#include "settings.h"
#include "totals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void ofs_destroy(struct ofs_file *file)
{
    ofs_sched_end(&file->sched);
    ofs_cache_free(&file->cache);
    ofs_prefetch_free(&file->prefetch);
    ofs_queue_free(&file->queue);
    /* A descriptor is still open here only after a failure, which is the error to report. */
    (void)ofs_store_close(&file->store);
    if (file->doomed >= 0)
        close(file->doomed);
    ofs_directory_release(file->directory);
    ofs_topology_give_back(file->calls.topology);
    ofs_view_free(&file->view);
    free(file->name);
    PMPI_Comm_free(&file->calls.mpi);
}

/* A client can lose what it has not sent, as when a server evicts it, and close(2) would not tell.
 */
static bool waits_for_storage(const struct ofs_file *file)
{
    int64_t hint = file->hints.values[OFS_SYNC_ON_CLOSE];

    return file->grouped || hint == OFS_ENABLE ||
           (hint == OFS_AUTOMATIC && file->filesystem->caching != OFS_LOCAL &&
            !(file->amode & MPI_MODE_DELETE_ON_CLOSE));
}

static ofs_error close_store(struct ofs_file *file)
{
    ofs_sched_take_turn(&file->sched);
    ofs_prefetch_stop(&file->prefetch);
    if (file->rank == 0 && file->hints.values[OFS_REPORT] != OFS_REPORT_NONE)
        ofs_io_peek(&file->store, file->signature, sizeof file->signature);

    ofs_error error = waits_for_storage(file) ? ofs_coherence_sync(&file->coherence, OFS_CLOSE)
                                              : ofs_store_take_loss(&file->store);
    return ofs_sched_end_turn(&file->sched, ofs_first_error(error, ofs_store_close(&file->store)));
}

static ofs_error delete_doomed(struct ofs_file *file)
{
    int doomed = file->doomed;

    file->doomed = -1;
    return doomed < 0 ? OFS_OK
                      : ofs_path_delete_pinned(file->directory, ofs_last_part(file->name), doomed);
}

struct closing {
    ofs_error group_failure;
    bool uses_pointer_file;
};

static void add_closings(void *to, const void *from, bool unused)
{
    struct closing *sum = to;
    const struct closing *other = from;

    (void)unused;
    sum->group_failure = ofs_max(sum->group_failure, other->group_failure);
    sum->uses_pointer_file |= other->uses_pointer_file;
}

ofs_error ofs_close(struct ofs_file *file)
{
    ofs_error error = file->split.active ? ofs_split_end(file, MPI_STATUS_IGNORE) : OFS_OK;

    ofs_cache_drain(&file->cache);
    ofs_handles_remove(file);
    error = ofs_first_error(ofs_take_failures(file), error);
    error = ofs_first_error(error, close_store(file));

    struct closing all = {ofs_error_on_rank(ofs_store_group_error(&file->store), file->rank),
                          ofs_shared_uses_file(&file->shared)};
    error = ofs_allreduce(&file->calls, error, OFS_VALUES(&all, add_closings));
    ofs_shared_close(&file->shared, &file->calls, all.uses_pointer_file);
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE)
        error = ofs_first_error(error, ofs_agree(&file->calls, delete_doomed(file)));
    ofs_warn_of_group(file, all.group_failure);
    ofs_report_file(file, true);
    ofs_destroy(file);
    free(file);
    return error;
}

ofs_error ofs_delete(const char *name)
{
    return name ? ofs_path_delete(AT_FDCWD, name) : ofs_fail(OFS_E_NULL_ARGUMENT);
}
