#include "merging.h"

/* Writes wait for more until writing pauses, but not for long. */
#define PAUSE_SECONDS 0.1
#define LONGEST_SECONDS 0.5

bool ofs_merging_is_due(const struct ofs_merging *merging, const struct ofs_op *first,
                        const struct ofs_op *last)
{
    double now = ofs_now();

    return merging->eager || now - last->submitted_at > PAUSE_SECONDS ||
           now - first->submitted_at > LONGEST_SECONDS;
}

static void add_choices(void *to, const void *from, bool unused)
{
    struct ofs_choice *sum = to;
    const struct ofs_choice *other = from;

    (void)unused;
    sum->calls = (int)ofs_min(sum->calls, other->calls);
    sum->has_waited |= other->has_waited;
}

void ofs_merging_propose(struct ofs_merging *merging, struct ofs_comm *comm, struct ofs_choice own)
{
    merging->choice = own;
    if (merging->most_calls > 0)
        merging->choice.calls = (int)ofs_min(own.calls, merging->most_calls);
    ofs_allreduce_start(&merging->reduction, comm, OFS_OK,
                        OFS_VALUES(&merging->choice, add_choices));
    merging->state = OFS_CHOOSING;
}

struct ofs_op *ofs_merging_poll(struct ofs_merging *merging, struct ofs_comm *comm,
                                struct ofs_op *first, bool may_exchange)
{
    struct ofs_op *merged = &merging->merged;
    ofs_error error;

    if (merging->state == OFS_CHOOSING && may_exchange &&
        ofs_allreduce_poll(&merging->reduction, comm, &error)) {
        /* A program that has had to wait for such writes would most likely do so again. */
        merging->eager |= merging->choice.has_waited;
        merging->state = OFS_CHOSEN;
        ofs_op_init(merged, OFS_WRITE, true, OFS_RELEASED);
        merged->behind = true;
        merged->calls = merging->choice.calls;
        if (merged->calls > 1)
            merged->error = error ? error : ofs_op_merge(merged, first, merged->calls);
    }
    if (merging->state != OFS_CHOSEN)
        return NULL;
    return merged->calls > 1 ? merged : first;
}

int ofs_merging_end(struct ofs_merging *merging)
{
    struct ofs_op *merged = &merging->merged;
    bool again =
        merged->error ? ofs_error_cause(merged->error) == OFS_E_MEMORY : merged->ranks_overlap;

    ofs_op_clear(merged);
    merging->state = OFS_RESTING;
    if (again)
        merging->most_calls = merged->calls / 2;
    else if (merging->most_calls > 0)
        merging->most_calls =
            (int)ofs_clamp(2 * (int64_t)merged->calls, merging->most_calls, INT32_MAX);
    return again ? 0 : merged->calls;
}
