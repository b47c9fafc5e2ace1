#include "vote.h"

#include <string.h>

static const struct ofs_tally blank = OFS_BLANK_TALLY;

/* Most votes only say that all is well, and then one word is all that passes between cores. */
static inline void post(const struct ofs_team *team, int seat, const struct ofs_tally *tally)
{
    struct ofs_ballot *ballot = ofs_team_ballot(team, seat);
    bool filled = tally != &blank && memcmp(tally, &blank, sizeof blank) != 0;

    if (filled)
        ballot->tally = *tally;
    atomic_store_explicit(&ballot->mark, team->votes << 1 | filled, memory_order_release);
}

static const struct ofs_tally *posted(const struct ofs_team *team, int seat)
{
    struct ofs_ballot *ballot = ofs_team_ballot(team, seat);
    uint64_t mark = atomic_load_explicit(&ballot->mark, memory_order_acquire);

    if (mark >> 1 != team->votes)
        return NULL;
    return mark & 1 ? &ballot->tally : &blank;
}

static void begin(struct ofs_vote *vote, const struct ofs_tally *tally)
{
    vote->tally = *tally;
    vote->seat = vote->step = 0;
    vote->from = -1;
    vote->requests[0] = vote->requests[1] = MPI_REQUEST_NULL;
}

void ofs_vote_cast(struct ofs_vote *vote, struct ofs_team *team, const struct ofs_tally *tally)
{
    begin(vote, tally);
    if (team->size == 1)
        return;
    vote->tally.error = ofs_error_on_rank(tally->error, team->rank);
    vote->tally.warning = ofs_error_on_rank(tally->warning, team->rank);
    team->votes++;
    post(team, team->node_rank, &vote->tally);
}

static bool node_is_blank(const struct ofs_team *team, struct ofs_warmer *warmer)
{
    int looks = 1000;

    for (int seat = 0; seat < team->node_size; seat++) {
        const struct ofs_tally *tally = &blank;
        while (seat != team->node_rank && !(tally = posted(team, seat)) && looks-- > 0)
            ofs_warm(warmer);
        if (tally != &blank)
            return false;
    }
    return true;
}

bool ofs_vote_cast_blank(struct ofs_vote *vote, struct ofs_team *team, struct ofs_warmer *warmer)
{
    if (team->size == 1)
        return true;
    team->votes++;
    post(team, team->node_rank, &blank);
    if (team->node.count == 1 && node_is_blank(team, warmer))
        return true;
    begin(vote, &blank);
    return false;
}

static bool count_node(struct ofs_vote *vote, const struct ofs_team *team)
{
    for (; vote->seat < team->node_size; vote->seat++) {
        if (vote->seat == team->node_rank)
            continue;
        const struct ofs_tally *tally = posted(team, vote->seat);
        if (!tally)
            return false;
        if (tally != &blank)
            ofs_tally_add(&vote->tally, tally);
    }
    return true;
}

/* Whom a node sends to and hears from in a step of recursive doubling, or -1. The first nodes pair
 * up so that a power of two remain: the even one hands its tally over and gets the result back.
 * Returns false after the last step. */
static bool partners(int node, int nodes, int step, int *to, int *from)
{
    int doublings = 31 - __builtin_clz((unsigned)nodes);
    int pairs = nodes - (1 << doublings);
    bool paired = node < 2 * pairs, resting = paired && !(node & 1);

    *to = *from = -1;
    if (step == 0 || step == doublings + 1) {
        if (paired)
            *((step == 0) == resting ? to : from) = node ^ 1;
    } else if (!resting && step <= doublings) {
        int other = (paired ? node >> 1 : node - pairs) ^ (1 << (step - 1));
        *to = *from = other < pairs ? 2 * other + 1 : other + pairs;
    }
    return step <= doublings + 1;
}

static void take_incoming(struct ofs_vote *vote, int node)
{
    /* After the first doubling, only the finished result comes from next door. */
    if (vote->from == (node ^ 1) && vote->step > 2)
        vote->tally = vote->incoming;
    else if (vote->from > node)
        vote->tally = ofs_tally_join(vote->tally, &vote->incoming);
    else
        vote->tally = ofs_tally_join(vote->incoming, &vote->tally);
}

static bool count_nodes(struct ofs_vote *vote, const struct ofs_team *team, MPI_Comm comm)
{
    MPI_Status statuses[2];
    int done, to, code = MPI_SUCCESS;

    while (code == MPI_SUCCESS) {
        code = PMPI_Testall(2, vote->requests, &done, statuses);
        if (code != MPI_SUCCESS)
            break;
        if (!done)
            return false;
        if (vote->from >= 0)
            take_incoming(vote, team->node.index);
        if (!partners(team->node.index, team->node.count, vote->step++, &to, &vote->from))
            return true;
        if (vote->from >= 0)
            code = PMPI_Irecv(&vote->incoming, sizeof vote->incoming, MPI_BYTE,
                              team->delegates[vote->from], OFS_TAG_VOTE, comm, &vote->requests[0]);
        if (to >= 0 && code == MPI_SUCCESS)
            code = PMPI_Isend(&vote->tally, sizeof vote->tally, MPI_BYTE, team->delegates[to],
                              OFS_TAG_VOTE, comm, &vote->requests[1]);
    }
    vote->tally.error = ofs_mpi(code);
    return true;
}

bool ofs_vote_poll(struct ofs_vote *vote, struct ofs_team *team, MPI_Comm comm)
{
    if (team->size == 1)
        return true;
    if (team->node.count == 1)
        return count_node(vote, team);
    if (!ofs_is_delegate(team)) {
        const struct ofs_tally *result = posted(team, team->node_size);
        if (result)
            vote->tally = *result;
        return result != NULL;
    }
    if (!count_node(vote, team) || !count_nodes(vote, team, comm))
        return false;
    post(team, team->node_size, &vote->tally);
    return true;
}
