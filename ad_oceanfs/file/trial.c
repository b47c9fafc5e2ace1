#include "trial.h"

/* Returns a flag that is set if the attempt ended in one of the ways that show a failure. */
static uint64_t attempt(struct ofs_file *file,
                        enum ofs_attempt (*try)(struct ofs_store *, struct ofs_range),
                        unsigned failures)
{
    ofs_sched_take_turn(&file->sched);
    enum ofs_attempt outcome = try(&file->store, ofs_trial_byte(file->id));
    ofs_sched_end_turn(&file->sched, OFS_OK);
    return failures >> outcome & 1;
}

bool ofs_locks_hold(struct ofs_file *file)
{
    bool trusted = file->filesystem->locks_trusted;

    if (file->locks != OFS_LOCKS_UNTRIED)
        return file->locks == OFS_LOCKS_HOLD;

    /* If the byte is busy, another program's lock covers it, and serves as well. */
    uint64_t failed = file->rank == 0 ? attempt(file, ofs_store_try_lock, 1U << OFS_REFUSED) : 0;
    ofs_error error = ofs_agree_on_flags(&file->calls, OFS_OK, &failed);
    if (!failed && file->rank > 0 && (trusted || file->rank == file->calls.topology->host))
        failed = attempt(file, ofs_store_try_against,
                         1U << OFS_REFUSED | (trusted ? 0 : 1U << OFS_GRANTED));
    error = ofs_agree_on_flags(&file->calls, error, &failed);
    if (file->rank == 0) {
        ofs_sched_take_turn(&file->sched);
        /* Nobody waits for this byte, so it may stay locked. */
        (void)ofs_sched_end_turn(&file->sched,
                                 ofs_store_unlock(&file->store, ofs_trial_byte(file->id)));
    }
    file->locks = error || failed ? OFS_LOCKS_FAIL : OFS_LOCKS_HOLD;
    return file->locks == OFS_LOCKS_HOLD;
}
