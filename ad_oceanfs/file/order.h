/* What a call locks, and waits for, before it goes on. */
#ifndef OFS_ORDER_H
#define OFS_ORDER_H

#include "handles.h"
#include "progress.h"
#include "read_ahead.h"
#include "write_behind.h"

/* For a call that need not touch the storage. It waits for no I/O of this handle. */
static inline void ofs_lock_calls(struct ofs_file *file)
{
    if (file->has_other_handles)
        ofs_settle_other_handles(file);
    pthread_mutex_lock(&file->call_mutex);
}

static inline ofs_error ofs_unlock_calls(struct ofs_file *file, ofs_error result)
{
    pthread_mutex_unlock(&file->call_mutex);
    return result;
}

/* Collective. Waits until nothing of the file goes on in the background, and takes its I/O. */
static inline void ofs_take_io_together(struct ofs_file *file)
{
    ofs_await_pending(file);
    ofs_store_all_backlogs(file);
    ofs_take_io(file);
}

/* These take both mutexes, and ofs_unlock releases both. */
static inline void ofs_lock(struct ofs_file *file)
{
    ofs_lock_calls(file);
    ofs_take_io(file);
}

static inline void ofs_lock_collective(struct ofs_file *file)
{
    ofs_lock_calls(file);
    ofs_take_io_together(file);
    ofs_read_ahead_drop(file, NULL);
}

static inline ofs_error ofs_unlock(struct ofs_file *file, ofs_error result)
{
    ofs_release_io(file);
    return ofs_unlock_calls(file, result);
}

#endif
