/* Opening a file. Rank 0 creates it and looks at it, then tells the others what it found. */
#include "../comm/pool.h"
#include "../hints/environment.h"
#include "../host/collectives.h"
#include "../host/device.h"
#include "../host/world.h"
#include "../storage/create.h"
#include "../storage/directory.h"
#include "../storage/lookup.h"
#include "../storage/path.h"
#include "../twophase/tuning.h"
#include "../util/text.h"
#include "close.h"
#include "facts.h"
#include "handles.h"
#include "settings.h"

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

struct findings {
    ofs_error error, group_error;
    int amode;
    bool needs_hosts; /* rank 0 cannot create the file until it knows how many there are */
    uint64_t id, topology_id, group;
    uint64_t info_hash;
    int64_t pointer;
    struct ofs_found file;
    struct ofs_hints hints;
};

/* What the ranks tell each other once they have the file open. */
struct opening {
    ofs_error group_failure;
    uint64_t rows, limits; /* of the hosts' file systems, and of the schedulers */
    bool hints_differ, has_no_pointer_file;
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

/* Handles on different hosts must not get the same id, since it names their pointer files. */
static uint64_t new_id(void)
{
    static atomic_uint serial;
    double unique[] = {ofs_now(), getpid(), atomic_fetch_add(&serial, 1)};

    return ofs_hash(0, unique, sizeof unique) >> 1 | 1;
}

static ofs_error prepare(struct ofs_file *file, MPI_Comm comm, const char *name, int amode,
                         struct ofs_face face)
{
    *file = (struct ofs_file){.io = {comm, NULL, &file->stats, OFS_IO_CHANNEL},
                              .calls = {comm, NULL, &file->stats, OFS_CALL_CHANNEL},
                              .face = face,
                              .amode = amode,
                              .name = strdup(name ? name : ""),
                              .mpi_is_gpu_aware = ofs_mpi_is_gpu_aware(),
                              .directory = -1,
                              .doomed = -1,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .call_stats.phase = OFS_T_NONE,
                              .meeting_stats.phase = OFS_T_NONE,
                              .flat_type = MPI_BYTE,
                              .flat_type_bytes = 1,
                              .stats = {.phase = OFS_T_OPEN, .since = ofs_now()}};
    ofs_error error = ofs_first_error(ofs_mpi(PMPI_Comm_rank(comm, &file->rank)),
                                      ofs_mpi(PMPI_Comm_size(comm, &file->size)));

    ofs_store_init(&file->store, open_flags(amode, file->rank == 0), &file->stats);
    ofs_queue_init(&file->queue, &file->store, &file->stats);
    ofs_prefetch_init(&file->prefetch, &file->store);
    ofs_coherence_init(&file->coherence, &file->store, !(amode & MPI_MODE_WRONLY),
                       ofs_writable(file));
    ofs_sched_init(&file->sched, &file->io,
                   (struct ofs_target){&file->queue, &file->prefetch, &file->coherence,
                                       &file->facts, &file->stats});
    ofs_shared_init(&file->shared);
    ofs_view_init(&file->view);
    if (!name || !file->name)
        return ofs_fail(name ? OFS_E_MEMORY : OFS_E_NULL_ARGUMENT);
    return legal_amode(amode) ? error : ofs_fail(OFS_E_AMODE);
}

/* Weaker coherence between hosts cannot be seen through a handle that does not both read and write
 * on its own. Readers share their locks anyway. Leaving a group takes another open, which file_perm
 * might forbid. */
static bool wants_group(const struct ofs_file *file, const int64_t *values)
{
    bool direct = values[OFS_DIRECT_READ] || values[OFS_DIRECT_WRITE] || values[OFS_DIRECT_IO];

    return values[OFS_GROUP_LOCK] == OFS_ENABLE ||
           (values[OFS_GROUP_LOCK] == OFS_AUTOMATIC && file->filesystem->oceanfs &&
            ofs_writable(file) && !values[OFS_FILE_PERM] && !direct &&
            (!(file->amode & MPI_MODE_RDWR) || values[OFS_NO_INDEP_RW]));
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
    struct ofs_striping_wish wish = {
        values[OFS_STRIPING_UNIT], (int)values[OFS_STRIPING_FACTOR],
        (int)(values[OFS_START_IODEVICE] - 1),
        .overstriping = values[OFS_OVERSTRIPING] > 1 ? (int)values[OFS_OVERSTRIPING] : 0};

    if (error || !(file->amode & MPI_MODE_CREATE) ||
        !(ofs_asks_for_layout(&wish) || values[OFS_FILE_PERM] || file->size > 1))
        return error;
    *creation = (struct ofs_creation){ofs_filesystem_for(file->name, values[OFS_FILE_SYSTEM]), wish,
                                      .mode = (int)values[OFS_FILE_PERM] - 1};
    found->needs_hosts = file->size > 1 && ofs_takes_suggestion(creation, file->name);
    return OFS_OK;
}

static void describe_storage(struct ofs_file *file, const struct ofs_found *found)
{
    file->filesystem = ofs_filesystem_row(found->row);
    file->striping = found->striping;
    file->preferred_bytes = found->facts.preferred_bytes;
    file->inode = found->facts.inode;
}

static ofs_error go_first(struct ofs_file *file, struct findings *found,
                          struct ofs_creation *creation)
{
    const int64_t *values = found->hints.values;
    struct ofs_store *store = &file->store;
    int created = creation->filesystem ? ofs_create(creation, store, file->name) : -1;
    ofs_error error = ofs_open_first(store, file->name, values[OFS_FILE_SYSTEM], &found->file);

    if (created >= 0)
        close(created); /* nothing was written */
    if (!error && file->amode & MPI_MODE_APPEND)
        error = ofs_store_size(store, false, &found->pointer);
    if (!error && file->amode & MPI_MODE_DELETE_ON_CLOSE)
        error = doom(file);
    if (error)
        return error;
    describe_storage(file, &found->file);
    ofs_settle_hints(file, &found->hints);
    if (wants_group(file, values))
        found->group_error = ofs_store_start_group(store, &found->group);
    found->id = new_id();
    return OFS_OK;
}

static ofs_error tell_all(const struct ofs_file *file, struct findings *found)
{
    return ofs_broadcast(found, sizeof *found, file->calls.mpi);
}

/* Collective. Rank 0 opens the file, and may offer a topology from its pool. */
static ofs_error find_out(struct ofs_file *file, struct findings *found,
                          struct ofs_creation *creation, struct ofs_topology **offered)
{
    ofs_error error = file->rank > 0 || found->needs_hosts ? tell_all(file, found) : OFS_OK;
    bool counted = found->needs_hosts;
    int hosts = 1;

    if (counted)
        error = ofs_first_error(error, ofs_count_hosts(file->calls.mpi, &hosts));
    if (file->rank == 0 && !found->error) {
        creation->wish.suggested_stripes =
            hosts > 1 ? (int)ofs_min(STRIPES_A_HOST * (int64_t)hosts, MOST_SUGGESTED_STRIPES) : 0;
        found->error = ofs_error_on_rank(go_first(file, found, creation), 0);
    }
    if (file->rank == 0 && !found->error) {
        uint64_t hash =
            ofs_topology_spec_hash(ofs_choose_topology(&found->hints, file->filesystem));
        *offered = ofs_topology_take(0, file->size, hash, 0);
        found->topology_id = *offered ? (*offered)->id : 0;
    }
    return file->rank == 0 || counted ? ofs_first_error(error, tell_all(file, found)) : error;
}

static void take_findings(struct ofs_file *file, const struct findings *found)
{
    describe_storage(file, &found->file);
    file->id = found->id;
    file->pointer = found->pointer;
    /* The rules hold even if some ranks fail to join, since the others have. */
    file->grouped = found->group != 0;
    ofs_store_set_group(&file->store, found->group);
}

static void add_openings(void *to, const void *from, bool unused)
{
    struct opening *sum = to;
    const struct opening *other = from;

    (void)unused;
    *sum =
        (struct opening){ofs_max(sum->group_failure, other->group_failure), sum->rows | other->rows,
                         sum->limits | other->limits, sum->hints_differ || other->hints_differ,
                         sum->has_no_pointer_file || other->has_no_pointer_file};
}

/* Opens the file on this rank, whose host has it on `own`. */
static ofs_error open_here(struct ofs_file *file, const struct ofs_filesystem *own,
                           struct opening *opening)
{
    const struct ofs_topology *topology = file->calls.topology;
    const int64_t *values = file->hints.values;
    /* The mode that file_perm asks for might not allow a later open. */
    bool deferred =
        values[OFS_NO_INDEP_RW] && !ofs_is_aggregator(topology) && !values[OFS_FILE_PERM];
    ofs_error error = file->rank > 0
                          ? ofs_open_same(&file->store, file->name, own, file->inode, deferred)
                          : OFS_OK;

    if (error)
        return error;
    ofs_store_set_striping(&file->store, &file->striping);
    ofs_store_ask_direct(&file->store, values[OFS_DIRECT_READ] || values[OFS_DIRECT_IO],
                         values[OFS_DIRECT_WRITE] || values[OFS_DIRECT_IO]);
    if (!ofs_all_share_memory(topology) && file->directory < 0)
        file->directory = ofs_directory_hold(file->name);
    ofs_shared_place(&file->shared, file->directory, file->id, own);
    opening->has_no_pointer_file = file->rank == 0 && !ofs_all_share_memory(topology) &&
                                   !ofs_directory_is_writable(file->directory);
    opening->limits = ofs_sched_find_limits(&file->sched, file->face.defers,
                                            file->face.adds_threads, file->face.keep_moving) |
                      (file->face.releases ? 0 : OFS_NO_RELEASING);
    opening->group_failure = ofs_error_on_rank(
        ofs_first_error(opening->group_failure, ofs_store_group_error(&file->store)), file->rank);
    return OFS_OK;
}

/* Collective. Hosts may reach one file in different ways, as an NFS server and its clients do. Then
 * each opens it again as its own client needs, and the file gets the most careful treatment. */
static ofs_error follow(struct ofs_file *file, struct findings *found, ofs_error error,
                        struct opening *all)
{
    const struct ofs_filesystem *first = file->filesystem;
    bool looks = file->rank > 0 && file->rank == file->calls.topology->host &&
                 !file->hints.values[OFS_FILE_SYSTEM];
    ofs_error outcome = error ? error : open_here(file, first, all);
    const struct ofs_filesystem *own = looks && !error ? ofs_look(&file->store, file->name) : NULL;

    all->rows = (uint64_t)1 << (own ? ofs_filesystem_number(own) : found->file.seen_row);
    outcome = ofs_allreduce(&file->calls, outcome, OFS_VALUES(all, add_openings));
    if (!(all->rows & (all->rows - 1)))
        return outcome;
    file->filesystem = ofs_most_careful(all->rows);
    ofs_settle_hints(file, &found->hints);
    if ((outcome = ofs_adopt_hints(file, &found->hints, NULL, 0)))
        return outcome;
    own = file->rank > 0 && !error ? ofs_look(&file->store, file->name) : first;
    outcome = error ? error : open_here(file, own ? own : file->filesystem, all);
    return ofs_allreduce(&file->calls, outcome, OFS_VALUES(all, add_openings));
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
               ? ofs_agree(&file->calls, ofs_create_finish(creation, &file->store))
               : OFS_OK;
}

static void make_ready(struct ofs_file *file, const struct opening *all)
{
    const int64_t *values = file->hints.values;

    ofs_sched_set_limits(&file->sched, all->limits);
    ofs_update_facts(file);
    ofs_cache_init(&file->cache, &file->sched, &file->calls, &file->facts,
                   (struct ofs_cache_spec){values[OFS_WRITE_BEHIND_BYTES],
                                           values[OFS_READ_AHEAD_BYTES],
                                           !(file->amode & MPI_MODE_WRONLY), ofs_writable(file),
                                           !(all->limits & OFS_NO_RELEASING), &file->prefetch});
    ofs_shared_reset(&file->shared, file->pointer);
    if (all->has_no_pointer_file)
        ofs_shared_expose(&file->shared, file->calls.mpi);
    ofs_enter(&file->stats, OFS_T_NONE);
    file->calls.stats = &file->meeting_stats;
    ofs_handles_add(file);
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
    else if (!error && !(file->amode & MPI_MODE_CREATE) && !found.hints.values[OFS_NO_INDEP_RW])
        error = ofs_open_early(&file->store, file->name);
    error = ofs_first_error(error, find_out(file, &found, &creation, &offered));
    if (found.error)
        return found.error;
    take_findings(file, &found);

    ofs_error topology_error = ofs_adopt_hints(file, &found.hints, offered, found.topology_id);
    if (topology_error)
        return topology_error;

    struct opening all = {ofs_error_on_rank(found.group_error, 0),
                          .hints_differ = info_hash != found.info_hash};
    if (!error && found.amode != file->amode)
        error = ofs_fail(OFS_E_NOT_SAME);
    if ((error = follow(file, &found, error, &all)) || (error = finish_creation(file, &creation)))
        return error;
    make_ready(file, &all);
    ofs_voice_complaints(file, &complaints, all.hints_differ);
    ofs_warn_of_group(file, all.group_failure);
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
    if (error) {
        ofs_destroy(file);
        free(allocated);
    }
    if (opened)
        *opened = error ? NULL : allocated;
    return error;
}
