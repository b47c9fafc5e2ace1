/* Opening and closing. Rank 0 goes first and alone, then tells the others what it found. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../comm/pool.h"
#include "../hints/environment.h"
#include "../host/collectives.h"
#include "../host/device.h"
#include "../host/hdf5.h"
#include "../host/warn.h"
#include "../storage/client.h"
#include "../storage/create.h"
#include "../storage/lookup.h"
#include "../storage/path.h"
#include "../twophase/tuning.h"
#include "../util/text.h"
#include "buffers.h"
#include "order.h"
#include "pointer.h"
#include "settings.h"
#include "summary.h"
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For a new file whose layout nobody chose. A node's link feeds a few servers, and each stripe
 * makes every open and stat of the file dearer. */
enum {
    STRIPES_A_HOST = 4,
    MOST_SUGGESTED_STRIPES = 128,
};

/* From so many ranks on, rank 0 announces the handle at open, in place of each rank at its first
 * write. That spares the server many locks, and adds little to so many opens. */
enum {
    MANY_RANKS = 32
};

struct findings {
    ofs_error error, group_error;
    int amode;
    int filesystem;   /* its row */
    bool needs_hosts; /* rank 0 cannot create the file until it knows how many there are */
    bool hdf5;        /* as far as write-behind and read-ahead need to know */
    uint64_t id, topology_id, group;
    uint64_t info_hash;
    enum ofs_standing standing;
    struct ofs_file_facts facts;
    struct ofs_striping striping;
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

/* Handles on different hosts must not get the same id, since it names their signals. */
static uint64_t new_id(void)
{
    static atomic_uint serial;
    double unique[] = {ofs_now(), getpid(), atomic_fetch_add(&serial, 1)};

    return ofs_hash(0, unique, sizeof unique) >> 1 | 1;
}

static ofs_error prepare(struct ofs_file *file, MPI_Comm comm, const char *name, int amode,
                         struct ofs_face face)
{
    *file = (struct ofs_file){.comm = {comm, NULL, &file->stats, OFS_IO_LANE},
                              .calls = {comm, NULL, &file->call_stats, OFS_CALL_LANE},
                              .face = face,
                              .amode = amode,
                              .name = strdup(name ? name : ""),
                              .mpi_is_gpu_aware = ofs_mpi_is_gpu_aware(),
                              .directory = -1,
                              .doomed = -1,
                              .call_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .io_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .queues_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .call_stats.phase = OFS_T_NONE,
                              .flat_type = MPI_BYTE,
                              .flat_type_bytes = 1,
                              .stats = {.phase = OFS_T_OPEN, .since = ofs_now()}};
    ofs_error error = ofs_first_error(ofs_mpi(PMPI_Comm_rank(comm, &file->rank)),
                                      ofs_mpi(PMPI_Comm_size(comm, &file->size)));

    file->store = ofs_store(open_flags(amode, file->rank == 0), &file->stats);
    file->store.rank = file->rank;
    ofs_queue_init(&file->queue, &file->store);
    ofs_counter_init(&file->shared);
    ofs_view_init(&file->view);
    if (!name || !file->name)
        return ofs_fail(name ? OFS_E_MEMORY : OFS_E_NULL_ARGUMENT);
    return legal_amode(amode) ? error : ofs_fail(OFS_E_AMODE);
}

static void destroy(struct ofs_file *file)
{
    ofs_progress_end(file);
    ofs_read_ahead_end(file);
    free(file->backlog);
    free(file->split.pending);
    ofs_queue_free(&file->queue);
    /* A descriptor is still open here only after a failure, which is the error to report. */
    (void)ofs_store_close(&file->store);
    if (file->doomed >= 0)
        close(file->doomed);
    ofs_directory_release(file->directory);
    ofs_topology_give_back(file->comm.topology);
    ofs_view_free(&file->view);
    free(file->name);
    PMPI_Comm_free(&file->comm.mpi);
}

static const struct ofs_filesystem *filesystem_of(const struct findings *found)
{
    return ofs_filesystem_row(found->filesystem);
}

/* Weaker coherence between hosts cannot be seen through a handle that does not both read and write
 * on its own. Leaving a group takes another open, which file_perm might forbid. */
static bool wants_group(const struct findings *found)
{
    const int64_t *values = found->hints.values;
    bool direct = values[OFS_DIRECT_READ] || values[OFS_DIRECT_WRITE] || values[OFS_DIRECT_IO];

    return values[OFS_GROUP_LOCK] == OFS_ENABLE ||
           (values[OFS_GROUP_LOCK] == OFS_AUTOMATIC && filesystem_of(found)->oceanfs &&
            !values[OFS_FILE_PERM] && !direct &&
            (!(found->amode & MPI_MODE_RDWR) || values[OFS_NO_INDEP_RW]));
}

static ofs_error read_environment(const struct ofs_file *file, struct ofs_hints *hints,
                                  struct ofs_complaints *complaints)
{
    char *path = ofs_absolute_path(file->name);

    if (!path)
        return ofs_fail(OFS_E_MEMORY);
    ofs_hints_from_environment(hints, file->name, path, complaints);
    free(path);
    return OFS_OK;
}

/* Deleting on close must find this file, whatever its name leads to by then. */
static ofs_error doom(struct ofs_file *file)
{
    file->directory = ofs_directory_hold(file->name);
    if (file->directory >= 0)
        file->doomed = ofs_store_pin(&file->store);
    return ofs_outcome(file->doomed, OFS_E_OPEN);
}

/* Before the file is opened. Finds out whether its layout depends on the number of hosts. */
static ofs_error plan_creation(const struct ofs_file *file, struct findings *found,
                               struct ofs_creation *creation, struct ofs_complaints *complaints)
{
    const int64_t *values = found->hints.values;
    ofs_error error = read_environment(file, &found->hints, complaints);
    bool asks =
        values[OFS_STRIPING_UNIT] || values[OFS_STRIPING_FACTOR] || values[OFS_START_IODEVICE];

    if (error || !(file->amode & MPI_MODE_CREATE) ||
        !(asks || values[OFS_FILE_PERM] || file->size > 1))
        return error;
    *creation = (struct ofs_creation){ofs_filesystem_for(file->name, values[OFS_FILE_SYSTEM]),
                                      {values[OFS_STRIPING_UNIT], (int)values[OFS_STRIPING_FACTOR],
                                       (int)(values[OFS_START_IODEVICE] - 1), 0},
                                      .mode = (int)values[OFS_FILE_PERM] - 1};
    found->needs_hosts =
        creation->filesystem->cyclic && !values[OFS_STRIPING_FACTOR] && file->size > 1;
    return OFS_OK;
}

static ofs_error go_first(struct ofs_file *file, struct findings *found,
                          struct ofs_creation *creation)
{
    struct ofs_store *store = &file->store;

    if (creation->filesystem)
        ofs_create(creation, file->name);
    if (creation->created)
        store->flags &= ~O_EXCL;

    ofs_error error = ofs_open_first(store, file->name, found->hints.values[OFS_FILE_SYSTEM],
                                     &found->striping, &found->facts);
    if (!error && file->amode & MPI_MODE_APPEND)
        error = ofs_store_size(store, &found->facts.bytes);
    if (!error && file->amode & MPI_MODE_DELETE_ON_CLOSE)
        error = doom(file);
    if (error)
        return error;
    found->filesystem = ofs_filesystem_number(store->filesystem);
    ofs_hints_settle(&found->hints, ofs_defaults(store->filesystem, &found->striping,
                                                 found->facts.preferred_bytes));
    if (wants_group(found))
        found->group_error = ofs_client_start_group(store->fd, &found->group);
    found->hdf5 = (found->hints.values[OFS_WRITE_BEHIND_BYTES] ||
                   found->hints.values[OFS_READ_AHEAD_BYTES]) &&
                  ofs_program_has_hdf5();
    found->id = store->handle = new_id();
    if (ofs_writable(file) && file->size >= MANY_RANKS)
        error = ofs_store_announce(store);
    found->standing = store->standing;
    return error;
}

static void take_findings(struct ofs_file *file, const struct findings *found)
{
    const struct ofs_filesystem *filesystem = filesystem_of(found);

    file->store.handle = file->shared.epoch = found->id;
    file->store.filesystem = filesystem;
    file->striping = found->striping;
    file->store.written_end = found->facts.bytes;
    file->inode = found->facts.inode;
    file->serves_hdf5 = found->hdf5;
    for (int direction = OFS_READ; direction <= OFS_WRITE; direction++)
        file->store.asks_direct[direction] =
            found->hints.values[OFS_DIRECT_READ + direction] || found->hints.values[OFS_DIRECT_IO];
    file->store.standing = found->standing;
    file->announced_by_first = found->standing != OFS_UNANNOUNCED;
    file->store.group = found->group;
    /* The rules hold even if some ranks fail to join, since the others have. */
    file->grouped = found->group != 0;
    file->defaults = ofs_defaults(filesystem, &found->striping, found->facts.preferred_bytes);
    file->call_bytes = ofs_clamp(2 * found->facts.preferred_bytes, 8 * OFS_KIB, 64 * OFS_KIB);
    if (file->amode & MPI_MODE_APPEND)
        file->pointer = found->facts.bytes;
    ofs_shared_reset(file, file->pointer);
}

/* Returns a flag for the allreduce. */
static uint64_t place_shared_pointer(struct ofs_file *file)
{
    if (ofs_all_share_memory(file->comm.topology))
        return 0;
    if (file->directory < 0)
        file->directory = ofs_directory_hold(file->name);
    ofs_counter_place(&file->shared, &file->store, file->directory);
    return file->rank == 0 && !ofs_directory_is_writable(file->directory) ? OFS_NO_POINTER_FILE : 0;
}

static ofs_error begin_keeping_data(struct ofs_file *file)
{
    int64_t behind = file->hints.values[OFS_WRITE_BEHIND_BYTES];
    int64_t ahead = file->hints.values[OFS_READ_AHEAD_BYTES];
    ofs_error error = OFS_OK;

    if (behind && ofs_writable(file))
        error = ofs_write_behind_begin(file, behind);
    if (!error && ahead && !(file->amode & MPI_MODE_WRONLY) &&
        !(file->serves_hdf5 && ofs_writable(file)))
        error = ofs_read_ahead_begin(file, ahead);
    return error;
}

static ofs_error follow(struct ofs_file *file, const struct findings *found)
{
    const int64_t *values = file->hints.values;
    /* The mode that file_perm asks for might not allow a later open. */
    bool deferred = values[OFS_NO_INDEP_RW] && !ofs_is_aggregator(file->comm.topology) &&
                    !values[OFS_FILE_PERM];
    ofs_error error = found->amode == file->amode ? OFS_OK : ofs_fail(OFS_E_NOT_SAME);

    if (!error && file->rank > 0)
        error = ofs_open_same(&file->store, file->name, found->facts.inode, deferred);
    ofs_store_open_direct(&file->store);
    return error ? error : begin_keeping_data(file);
}

static ofs_error tell_all(const struct ofs_file *file, struct findings *found)
{
    return ofs_broadcast(found, sizeof *found, file->comm.mpi);
}

/* Collective. Rank 0 opens the file, and may offer a topology from its pool. */
static ofs_error find_out(struct ofs_file *file, struct findings *found,
                          struct ofs_creation *creation, struct ofs_topology **offered)
{
    ofs_error error = file->rank > 0 || found->needs_hosts ? tell_all(file, found) : OFS_OK;
    bool counted = found->needs_hosts;
    int hosts = 1;

    if (counted && ofs_count_hosts(file->comm.mpi, &hosts))
        error = ofs_first_error(error, ofs_fail(OFS_E_COMMUNICATOR));
    if (file->rank == 0 && !found->error) {
        creation->wish.suggested_stripes =
            hosts > 1 ? (int)ofs_min(STRIPES_A_HOST * (int64_t)hosts, MOST_SUGGESTED_STRIPES) : 0;
        found->error = ofs_error_on_rank(go_first(file, found, creation), 0);
    }
    if (file->rank == 0 && !found->error) {
        uint64_t hash =
            ofs_topology_spec_hash(ofs_choose_topology(&found->hints, file->store.filesystem));
        *offered = ofs_topology_take(0, file->size, hash, 0);
        found->topology_id = *offered ? (*offered)->id : 0;
    }
    return file->rank == 0 || counted ? ofs_first_error(error, tell_all(file, found)) : error;
}

/* Collective, once all ranks have the file open. */
static ofs_error finish_creation(struct ofs_file *file, const struct ofs_creation *creation)
{
    char text[OFS_MESSAGE_BYTES];

    if (creation->refusal) {
        ofs_error_message(ofs_fail_errno(OFS_E_STRIPING, creation->refusal), file->name, text);
        ofs_warn(file->rank, "striping", text);
    }
    return file->hints.values[OFS_FILE_PERM]
               ? ofs_agree(&file->comm, ofs_create_finish(creation, &file->store))
               : OFS_OK;
}

static ofs_error open_together(struct ofs_file *file, MPI_Info info, ofs_error error)
{
    struct ofs_complaints complaints;
    struct findings found = {.amode = file->amode};
    struct ofs_creation creation = {.mode = -1};
    struct ofs_topology *offered = NULL;

    complaints.count = 0;
    ofs_hints_init(&found.hints);
    error = ofs_first_error(error, ofs_hints_from_info(&found.hints, info, &complaints));
    uint64_t info_hash = found.info_hash =
        ofs_hash(0, found.hints.values, sizeof found.hints.values);
    if (file->rank == 0)
        found.error = ofs_error_on_rank(
            error ? error : plan_creation(file, &found, &creation, &complaints), 0);
    error = ofs_first_error(error, find_out(file, &found, &creation, &offered));
    if (found.error)
        return found.error;
    take_findings(file, &found);

    ofs_error topology_error = ofs_adopt_hints(file, &found.hints, offered, found.topology_id);
    if (topology_error)
        return topology_error;
    file->store.weak = file->grouped || ofs_client_writes_behind(file);

    struct ofs_operand operand = ofs_operand(error ? error : follow(file, &found));
    operand.warning = ofs_first_error(found.group_error, file->store.group_error);
    operand.flags = info_hash == found.info_hash ? 0 : OFS_OTHER_HINTS;
    if (!operand.error)
        operand.flags |=
            place_shared_pointer(file) | ofs_trial_recall(file) | ofs_progress_begin(file);
    if ((error = ofs_allreduce(&file->comm, &operand)) ||
        (error = finish_creation(file, &creation)))
        return error;
    ofs_trial_recalled(file, operand.flags);
    file->limits = operand.flags;
    ofs_handles_add(file);
    if (operand.flags & OFS_NO_POINTER_FILE)
        ofs_counter_expose(&file->shared, file->comm.mpi);
    ofs_voice_complaints(file, &complaints);
    ofs_warn_of_operand(file, &operand);
    return OFS_OK;
}

ofs_error ofs_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, struct ofs_face face,
                   struct ofs_file **opened)
{
    MPI_Comm own = MPI_COMM_NULL;
    ofs_error error = ofs_duplicate(comm, &own);

    if (error)
        return error;

    struct ofs_file spare; /* keeps a rank without memory in the collective */
    struct ofs_file *allocated = opened ? malloc(sizeof *allocated) : NULL;
    struct ofs_file *file = allocated ? allocated : &spare;
    error = prepare(file, own, name, amode, face);
    error = open_together(file, info, allocated ? error : ofs_fail(OFS_E_MEMORY));
    ofs_enter(&file->stats, OFS_T_NONE);
    if (error) {
        destroy(file);
        free(allocated);
    }
    if (opened)
        *opened = error ? NULL : allocated;
    return error;
}

static ofs_error remove_files(struct ofs_file *file, bool pointer_file)
{
    int doomed = file->doomed;

    /* The pointer file holds nothing of the user's, so its fate is no error of theirs. */
    if (pointer_file) {
        ofs_path_refresh(file->directory, file->shared.name);
        (void)ofs_path_delete(file->directory, file->shared.name);
    }
    file->doomed = -1;
    return doomed < 0 ? OFS_OK
                      : ofs_path_delete_pinned(file->directory, ofs_last_part(file->name), doomed);
}

ofs_error ofs_close(struct ofs_file *file)
{
    /* Rank 0's lock speaks for all ranks, so it stays until they have stopped writing. */
    bool first_is_last = file->announced_by_first;

    ofs_lock_collective(file);
    ofs_handles_remove(file);
    ofs_buffers_close(file);

    struct ofs_operand operand = ofs_operand(
        ofs_first_error(file->late_error, file->grouped ? ofs_store_flush(&file->store) : OFS_OK));
    if (file->rank > 0 || !first_is_last)
        operand.error = ofs_first_error(operand.error, ofs_store_close(&file->store));
    operand.warning = file->store.group_error;
    operand.flags = file->shared.uses_file ? OFS_POINTER_FILE : 0;

    ofs_error error = ofs_allreduce(&file->comm, &operand);
    bool pointer_file = operand.flags & OFS_POINTER_FILE;
    ofs_counter_close(&file->shared);
    if (first_is_last || pointer_file)
        error = ofs_first_error(error, ofs_agree(&file->comm, ofs_store_close(&file->store)));
    if (pointer_file || file->amode & MPI_MODE_DELETE_ON_CLOSE)
        error = ofs_first_error(
            error,
            ofs_agree(&file->comm, file->rank == 0 ? remove_files(file, pointer_file) : OFS_OK));
    ofs_warn_of_operand(file, &operand);
    ofs_summarize(file);
    ofs_unlock(file, OFS_OK);
    destroy(file);
    free(file);
    return error;
}

ofs_error ofs_delete(const char *name)
{
    return name ? ofs_path_delete(AT_FDCWD, name) : ofs_fail(OFS_E_NULL_ARGUMENT);
}
