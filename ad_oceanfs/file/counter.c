#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "counter.h"
#include "../storage/io.h"
#include "../storage/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

/* How long a rank waits for the one that is making the pointer file. */
#define PATIENCE_SECONDS 60

struct record {
    struct ofs_count count;
    int64_t creator; /* its host plus 1; 0 until the file is ready */
    int64_t unused;  /* for ofs_io_read_old to write */
};

static const struct ofs_range whole = {0, sizeof(struct record)};

static ofs_error advance(const struct ofs_shared_pointer *shared, struct ofs_count *count,
                         int64_t etypes, int64_t *position)
{
    int64_t end;

    *position = count->epoch == shared->epoch ? count->position : shared->base;
    if (!ofs_scale(1, *position, etypes, &end))
        return ofs_fail(OFS_E_TOO_FAR);
    *count = (struct ofs_count){shared->epoch, end};
    return OFS_OK;
}

static ofs_error advance_in_memory(const struct ofs_shared_pointer *shared,
                                   struct ofs_node_count *memory, int64_t etypes, int64_t *position)
{
    while (atomic_exchange_explicit(&memory->busy, true, memory_order_acquire))
        sched_yield();
    ofs_error error = advance(shared, &memory->count, etypes, position);
    atomic_store_explicit(&memory->busy, false, memory_order_release);
    return error;
}

static ofs_error advance_in_window(const struct ofs_shared_pointer *shared, int64_t etypes,
                                   int64_t *position)
{
    struct ofs_count count;
    ofs_error error = ofs_exposure_get(&shared->exposure, &count, sizeof count);

    if (error)
        return error;
    error = advance(shared, &count, etypes, position);
    return ofs_first_error(error, ofs_exposure_put(&shared->exposure, &count, sizeof count));
}

static ofs_error write_record(struct ofs_store *store, const struct record *record)
{
    ofs_error error = ofs_io_write(store, whole, (const char *)record);

    return ofs_first_error(error, ofs_io_end_writes(store));
}

/* The creator holds a lock until close, so that each other host can try its own against it. */
static ofs_error create_file(struct ofs_shared_pointer *shared, int host)
{
    struct ofs_store *store = &shared->store;

    store->flags = O_RDWR | O_CREAT | O_EXCL;
    ofs_error error = ofs_store_open_name(store, shared->directory, shared->name, false);
    store->flags = O_RDWR;
    if (error)
        return error;
    error = ofs_lock_wait(store->fd, ofs_signal(OFS_SIGNAL_TRIAL, 0), true);
    if (!error)
        error = write_record(store, &(struct record){.creator = host + 1});
    if (!error && store->weak)
        error = ofs_store_flush(store);
    if (error) {
        (void)ofs_store_close(store);
        (void)ofs_path_delete(shared->directory, shared->name); /* so that nobody waits for it */
    }
    return error;
}

static ofs_error advance_in_open_file(struct ofs_shared_pointer *shared, int host, int64_t etypes,
                                      int64_t *position)
{
    struct ofs_store *store = &shared->store;
    struct record record;
    ofs_error error = ofs_io_read_old(store, whole, (char *)&record);

    error = ofs_first_error(error, ofs_io_end_writes(store));
    if (error || !record.creator)
        return error ? error : ofs_fail_errno(OFS_E_OPEN, EINPROGRESS);
    if (etypes > 0 && !shared->excludes_creator) {
        if (record.creator != host + 1 &&
            ofs_lock_trial(store->fd, true, ofs_signal(OFS_SIGNAL_TRIAL, 0)) != OFS_LOCKS_GLOBAL)
            return ofs_fail(OFS_E_HOST_LOCKS);
        shared->excludes_creator = true;
    }
    error = advance(shared, &record.count, etypes, position);
    return error || etypes == 0 ? error : write_record(store, &record);
}

/* Fails with EINPROGRESS while another rank is making the file. */
static ofs_error try_file(struct ofs_shared_pointer *shared, int host, int64_t etypes,
                          int64_t *position)
{
    struct ofs_store *store = &shared->store;
    ofs_error error = store->fd < 0 && store->pin < 0 ? create_file(shared, host) : OFS_OK;

    if (ofs_error_errno(error) == EEXIST) {
        ofs_path_refresh(shared->directory, shared->name);
        error = ofs_store_open_name(store, shared->directory, shared->name, false);
        if (ofs_error_errno(error) == ENOENT)
            return ofs_fail_errno(OFS_E_OPEN, EINPROGRESS);
    }
    if (error || (error = ofs_store_lock(store, whole, true)))
        return error;
    error = advance_in_open_file(shared, host, etypes, position);
    error = ofs_first_error(error, ofs_store_unlock(store, whole));
    if (ofs_error_errno(error) == EINPROGRESS)
        (void)ofs_store_close(store); /* the creator may give up, and delete it */
    return error;
}

static ofs_error advance_in_file(struct ofs_shared_pointer *shared, int host, int64_t etypes,
                                 int64_t *position)
{
    double deadline = ofs_now() + PATIENCE_SECONDS;
    ofs_error error;

    if (shared->directory < 0)
        return ofs_fail_errno(OFS_E_OPEN, shared->directory_errno);
    shared->uses_file = true;
    while (ofs_error_errno(error = try_file(shared, host, etypes, position)) == EINPROGRESS &&
           ofs_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return error;
}

ofs_error ofs_counter_advance(struct ofs_shared_pointer *shared,
                              const struct ofs_topology *topology, int64_t etypes,
                              int64_t *position)
{
    if (topology->size == 1)
        return advance(shared, &shared->exposed, etypes, position);
    if (ofs_all_share_memory(topology))
        return advance_in_memory(shared, topology->count, etypes, position);
    if (shared->exposure.window != MPI_WIN_NULL)
        return advance_in_window(shared, etypes, position);

    ofs_error error = advance_in_file(shared, topology->host, etypes, position);
    return ofs_error_errno(error) ? ofs_fail_errno(OFS_E_SHARED_POINTER, ofs_error_errno(error))
                                  : error;
}

void ofs_counter_init(struct ofs_shared_pointer *shared)
{
    *shared = (struct ofs_shared_pointer){.directory = -1, .exposure.window = MPI_WIN_NULL};
    shared->store = ofs_store(O_RDWR, &shared->uncounted);
}

void ofs_counter_place(struct ofs_shared_pointer *shared, const struct ofs_store *data,
                       int directory)
{
    shared->directory_errno = errno;
    shared->directory = directory;
    (void)snprintf(shared->name, sizeof shared->name, ".oceanfs-pointer-%" PRIx64, data->handle);
    shared->store.weak = data->filesystem->caching == OFS_WRITE_BEHIND;
    ofs_store_set_filesystem(&shared->store, data->filesystem);
}

void ofs_counter_expose(struct ofs_shared_pointer *shared, MPI_Comm comm)
{
    ofs_exposure_open(&shared->exposure, &shared->exposed, sizeof shared->exposed, comm);
}

void ofs_counter_close(struct ofs_shared_pointer *shared)
{
    /* Neither holds anything of the user's, so their fate is no error of theirs. */
    (void)ofs_store_close(&shared->store);
    ofs_exposure_close(&shared->exposure);
}
