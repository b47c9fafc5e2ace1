#include "buffers.h"

/* On a node. */
#define FEW_BYTES (16 * OFS_MIB)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_file *_Atomic last, *before_last;

static void shrink(struct ofs_file *file, int64_t kept_bytes)
{
    if (file->buffered_bytes > kept_bytes)
        ofs_arena_release(&file->arena, file->comm.topology, kept_bytes);
    file->buffered_bytes = ofs_min(file->buffered_bytes, kept_bytes);
    if (kept_bytes == 0) {
        free(file->queue.scratch.data);
        file->queue.scratch = (struct ofs_scratch){0};
    }
}

/* A file that is in use will be back here when its transfer ends. */
static void shrink_if_idle(struct ofs_file *file, int64_t kept_bytes)
{
    if (!file || pthread_mutex_trylock(&file->io_mutex) != 0)
        return;
    if (!file->in_background)
        shrink(file, kept_bytes);
    ofs_release_io(file);
}

void ofs_buffers_note_use(struct ofs_file *file, int64_t bytes)
{
    file->buffered_bytes = ofs_max(file->buffered_bytes, bytes);
    if (last == file)
        return;
    pthread_mutex_lock(&mutex);
    if (last && before_last != file)
        shrink_if_idle(before_last, 0);
    shrink_if_idle(last, FEW_BYTES);
    if (last || before_last == file)
        before_last = last;
    last = file;
    pthread_mutex_unlock(&mutex);
}

void ofs_buffers_close(struct ofs_file *file)
{
    pthread_mutex_lock(&mutex);
    if (last == file)
        last = NULL;
    if (before_last == file)
        before_last = NULL;
    pthread_mutex_unlock(&mutex);
    shrink(file, FEW_BYTES);
}
