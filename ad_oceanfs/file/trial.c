#include "trial.h"

bool ofs_trial_prepare(struct ofs_store *store, struct ofs_trial *trial)
{
    struct ofs_range held = ofs_signal(OFS_SIGNAL_WRITER, store->handle);
    enum ofs_attempt attempt = ofs_store_announce(store);
    bool second_writer = attempt == OFS_BUSY;

    if (second_writer) {
        held = ofs_signal(OFS_SIGNAL_TRIAL, store->handle);
        attempt = ofs_lock_try(store->fd, held, true);
    }
    *trial = (struct ofs_trial){attempt == OFS_GRANTED ? held : (struct ofs_range){0},
                                ofs_lock_recall(store->device)};
    return second_writer;
}

/* What this rank can tell. OFS_LOCKS_GLOBAL is also the answer of one that can tell nothing. */
static enum ofs_lock_reach try_here(struct ofs_file *file)
{
    const struct ofs_topology *topology = file->comm.topology;
    struct ofs_store *store = &file->store;
    const struct ofs_trial *trial = &file->trial;

    if (store->filesystem->locks_trusted)
        return store->fd >= 0 &&
                       ofs_lock_trial(store->fd, store->readable,
                                      ofs_signal(OFS_SIGNAL_SPARE, 0)) == OFS_LOCKS_REFUSED
                   ? OFS_LOCKS_REFUSED
                   : OFS_LOCKS_GLOBAL;
    if (ofs_is_empty(trial->held))
        return OFS_LOCKS_REFUSED;
    if (!topology->spans_hosts)
        return trial->known == OFS_LOCKS_GLOBAL ? OFS_LOCKS_GLOBAL : OFS_LOCKS_ON_HOST;
    if (trial->known != OFS_LOCKS_UNTRIED && trial->known != OFS_LOCKS_GLOBAL)
        return trial->known;
    if (topology->rank != topology->host || topology->host == 0)
        return OFS_LOCKS_GLOBAL;

    /* Rank 0's host is tried only by the others. */
    enum ofs_lock_reach known = ofs_lock_recall(store->device);
    if (known != OFS_LOCKS_UNTRIED && trial->known != OFS_LOCKS_UNTRIED)
        return known;
    return ofs_store_open(store) ? OFS_LOCKS_REFUSED
                                 : ofs_lock_trial(store->fd, store->readable, trial->held);
}

uint64_t ofs_trial_begin(struct ofs_file *file)
{
    if (file->locks != OFS_LOCKS_UNTRIED || !ofs_writable(file))
        return 0;

    enum ofs_lock_reach reach = try_here(file);
    return reach == OFS_LOCKS_REFUSED ? OFS_NO_LOCKS
                                      : (reach == OFS_LOCKS_ON_HOST ? OFS_HOST_LOCKS : 0);
}

void ofs_trial_end(struct ofs_file *file, uint64_t flags)
{
    if (file->locks != OFS_LOCKS_UNTRIED || !ofs_writable(file))
        return;
    file->locks = flags & OFS_NO_LOCKS
                      ? OFS_LOCKS_REFUSED
                      : (flags & OFS_HOST_LOCKS ? OFS_LOCKS_ON_HOST : OFS_LOCKS_GLOBAL);
    /* A refusal may be this file's alone, or pass. */
    if (file->comm.topology->spans_hosts && !file->store.filesystem->locks_trusted &&
        file->locks != OFS_LOCKS_REFUSED)
        ofs_lock_remember(file->store.device, file->locks);
}

enum ofs_lock_reach ofs_try_locks(struct ofs_file *file)
{
    struct ofs_operand operand = ofs_operand(OFS_OK);

    if (file->locks != OFS_LOCKS_UNTRIED || !ofs_writable(file))
        return file->locks;
    operand.flags = ofs_trial_begin(file);
    ofs_trial_end(file, ofs_allreduce(&file->comm, &operand) ? OFS_NO_LOCKS : operand.flags);
    return file->locks;
}
