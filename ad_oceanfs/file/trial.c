#include "trial.h"
#include "../storage/mounts.h"

static uint64_t as_flag(enum ofs_lock_reach reach)
{
    static const uint64_t flags[] = {[OFS_LOCKS_UNTRIED] = OFS_UNTRIED_LOCKS,
                                     [OFS_LOCKS_REFUSED] = OFS_NO_LOCKS,
                                     [OFS_LOCKS_ON_HOST] = OFS_HOST_LOCKS,
                                     [OFS_LOCKS_GLOBAL] = 0};

    return flags[reach];
}

/* The worst that any rank found. */
static enum ofs_lock_reach from_flags(uint64_t flags)
{
    for (enum ofs_lock_reach reach = OFS_LOCKS_UNTRIED; reach < OFS_LOCKS_GLOBAL; reach++)
        if (flags & as_flag(reach))
            return reach;
    return OFS_LOCKS_GLOBAL;
}

static bool is_needed(const struct ofs_file *file)
{
    return file->locks == OFS_LOCKS_UNTRIED && ofs_writable(file);
}

static bool speaks_for_its_host(const struct ofs_file *file)
{
    return file->rank == file->comm.topology->host;
}

static struct ofs_range held_by_first(const struct ofs_file *file)
{
    return ofs_signal(OFS_SIGNAL_TRIAL, file->store.handle);
}

uint64_t ofs_trial_recall(const struct ofs_file *file)
{
    if (file->store.filesystem->locks_trusted)
        return OFS_UNTRIED_LOCKS;
    return speaks_for_its_host(file) ? as_flag(ofs_lock_recall(file->store.device)) : 0;
}

void ofs_trial_recalled(struct ofs_file *file, uint64_t flags)
{
    file->locks = from_flags(flags);
}

void ofs_trial_prepare(struct ofs_file *file)
{
    if (is_needed(file) && file->rank == 0 && !file->store.filesystem->locks_trusted)
        file->holds_trial_lock =
            !ofs_store_open(&file->store) &&
            ofs_lock_try(file->store.fd, held_by_first(file), true) == OFS_GRANTED;
}

/* What this rank can tell. OFS_LOCKS_GLOBAL is also the answer of one that can tell nothing. */
static enum ofs_lock_reach try_here(struct ofs_file *file)
{
    struct ofs_store *store = &file->store;

    if (store->filesystem->locks_trusted) {
        bool refused = store->fd >= 0 && ofs_lock_trial(store->fd, store->readable,
                                                        held_by_first(file)) == OFS_LOCKS_REFUSED;
        return refused ? OFS_LOCKS_REFUSED : OFS_LOCKS_GLOBAL;
    }
    if (file->rank > 0 && !speaks_for_its_host(file))
        return OFS_LOCKS_GLOBAL;
    if (file->rank > 0)
        return ofs_store_open(store)
                   ? OFS_LOCKS_REFUSED
                   : ofs_lock_trial(store->fd, store->readable, held_by_first(file));
    if (!file->holds_trial_lock)
        return OFS_LOCKS_REFUSED;
    /* With no other host to try, only the kernel's word is left. */
    return file->comm.topology->spans_hosts ||
                   ofs_mount_has_global_locks(store->filesystem, store->device)
               ? OFS_LOCKS_GLOBAL
               : OFS_LOCKS_ON_HOST;
}

uint64_t ofs_trial_begin(struct ofs_file *file)
{
    return is_needed(file) ? as_flag(try_here(file)) : 0;
}

void ofs_trial_end(struct ofs_file *file, uint64_t flags)
{
    if (!is_needed(file))
        return;
    file->locks = from_flags(flags);
    /* A refusal may be this file's alone, or pass. */
    if (file->comm.topology->spans_hosts && !file->store.filesystem->locks_trusted &&
        file->locks != OFS_LOCKS_REFUSED)
        ofs_lock_remember(file->store.device, file->locks);
    /* Nobody waits for these bytes, so they may stay locked. */
    if (file->holds_trial_lock)
        (void)ofs_lock_release(file->store.fd, held_by_first(file));
}

void ofs_try_locks(struct ofs_file *file)
{
    if (!is_needed(file))
        return;
    ofs_trial_prepare(file);

    struct ofs_operand operand = ofs_operand(ofs_agree(&file->comm, OFS_OK));
    operand.flags = ofs_trial_begin(file);
    ofs_trial_end(file, ofs_allreduce(&file->comm, &operand) ? OFS_NO_LOCKS : operand.flags);
}
