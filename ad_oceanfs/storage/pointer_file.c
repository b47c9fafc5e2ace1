#include "pointer_file.h"
#include "../util/thread.h"
#include "io.h"
#include "path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

/* How long a rank waits for the one that is making the file. */
#define PATIENCE_SECONDS 60

struct record {
    struct ofs_count count;
    int64_t creator; /* its host plus 1; 0 until the file is ready */
    int64_t unused;  /* for ofs_io_read_old to write */
};

static const struct ofs_range whole = {0, sizeof(struct record)};
static const struct ofs_range kept = {sizeof(struct record), sizeof(struct record) + 1};

void ofs_pointer_file_init(struct ofs_pointer_file *file)
{
    *file = (struct ofs_pointer_file){.directory = -1, .directory_errno = ENOENT};
    ofs_store_init(&file->store, O_RDWR, &file->uncounted);
}

void ofs_pointer_file_place(struct ofs_pointer_file *file, int directory, uint64_t id,
                            const struct ofs_filesystem *filesystem)
{
    file->directory_errno = errno;
    file->directory = directory;
    (void)snprintf(file->name, sizeof file->name, ".oceanfs-pointer-%" PRIx64, id);
    ofs_store_set_filesystem(&file->store, filesystem);
}

static ofs_error publish(struct ofs_io *io, ofs_error error)
{
    ofs_io_free(io);
    error = ofs_first_error(error, ofs_io_end_writes(io));
    return io->store->filesystem->caching == OFS_WRITE_BEHIND
               ? ofs_first_error(error, ofs_store_flush(io->store, false))
               : error;
}

/* The creator holds a lock until close, so that each other host can try its own against it. */
static ofs_error create(struct ofs_pointer_file *file, int host)
{
    struct ofs_store *store = &file->store;
    struct ofs_io io = {.store = store, .stats = &file->uncounted};
    struct record record = {.creator = host + 1};

    store->flags = O_RDWR | O_CREAT | O_EXCL;
    ofs_error error = ofs_store_open_name(store, file->directory, file->name, false);
    store->flags = O_RDWR;
    if (error)
        return error;
    error = ofs_store_lock(store, ofs_trial_byte(0), true);
    if (error || (error = publish(&io, ofs_io_write(&io, whole, (const char *)&record)))) {
        ofs_pointer_file_close(file);
        (void)ofs_path_delete(file->directory, file->name); /* so that nobody waits for it */
    }
    return error;
}

static ofs_error advance_under_lock(struct ofs_pointer_file *file, struct ofs_io *io, int host,
                                    struct ofs_step *step)
{
    struct record record;

    if (io->store->filesystem->caching == OFS_WRITE_BEHIND || ofs_store_caches_blindly(io->store))
        ofs_store_drop_cache(io->store, whole);

    ofs_error error = ofs_io_read_old(io, whole, (char *)&record);
    error = ofs_first_error(error, ofs_io_end_writes(io));
    if (error || !record.creator)
        return error ? error : ofs_fail_errno(OFS_E_OPEN, EINPROGRESS);
    if (step->etypes > 0 && !file->excludes_creator) {
        if (record.creator != host + 1 &&
            ofs_store_try_against(io->store, ofs_trial_byte(0)) != OFS_BUSY)
            return ofs_fail(OFS_E_HOST_LOCKS);
        file->excludes_creator = true;
    }
    error = ofs_count_advance(&record.count, step);
    return error || step->etypes == 0 ? error : ofs_io_write(io, whole, (const char *)&record);
}

/* Fails with EINPROGRESS while another rank is making the file. */
static ofs_error try_to_advance(struct ofs_pointer_file *file, int host, struct ofs_step *step)
{
    struct ofs_store *store = &file->store;
    struct ofs_io io = {.store = store, .stats = &file->uncounted};
    ofs_error error = store->fd < 0 && store->pin < 0 ? create(file, host) : OFS_OK;

    if (ofs_error_errno(error) == EEXIST) {
        ofs_path_refresh(file->directory, file->name);
        error = ofs_store_open_name(store, file->directory, file->name, false);
        if (ofs_error_errno(error) == ENOENT)
            return ofs_fail_errno(OFS_E_OPEN, EINPROGRESS);
        /* On NFS 4, two hosts at times both got the lock below if it was their only one, perhaps
         * because the client frees an owner's state after its last. The creator keeps one too. */
        if (!error && (error = ofs_store_lock(store, kept, false)))
            ofs_pointer_file_close(file);
    }
    if (error || (error = ofs_store_lock(store, whole, true)))
        return error;
    error = publish(&io, advance_under_lock(file, &io, host, step));
    error = ofs_first_error(error, ofs_store_unlock(store, whole));
    if (ofs_error_errno(error) == EINPROGRESS)
        ofs_pointer_file_close(file); /* the creator may give up, and delete it */
    return error;
}

ofs_error ofs_pointer_file_advance(struct ofs_pointer_file *file, int host, struct ofs_step *step)
{
    double deadline = ofs_now() + PATIENCE_SECONDS;
    ofs_error error;

    if (file->directory < 0)
        return ofs_fail_errno(OFS_E_SHARED_POINTER, file->directory_errno);
    file->is_used = true;
    while (ofs_error_errno(error = try_to_advance(file, host, step)) == EINPROGRESS &&
           ofs_now() < deadline)
        ofs_sleep(2e-3);
    return ofs_error_errno(error) ? ofs_fail_errno(OFS_E_SHARED_POINTER, ofs_error_errno(error))
                                  : error;
}

void ofs_pointer_file_close(struct ofs_pointer_file *file)
{
    /* Closing alone would leave the lock to a child that the program has forked. */
    (void)ofs_store_unlock(&file->store, ofs_bounds(kept, ofs_trial_byte(0)));
    (void)ofs_store_close(&file->store);
}

void ofs_pointer_file_delete(const struct ofs_pointer_file *file)
{
    ofs_path_refresh(file->directory, file->name);
    (void)ofs_path_delete(file->directory, file->name);
}
