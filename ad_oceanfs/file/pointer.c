#include "pointer.h"
#include "../comm/allreduce.h"

#include <sched.h>

void ofs_shared_init(struct ofs_shared_pointer *shared)
{
    *shared = (struct ofs_shared_pointer){.mutex = PTHREAD_MUTEX_INITIALIZER};
    ofs_pointer_file_init(&shared->file);
}

void ofs_shared_place(struct ofs_shared_pointer *shared, int directory, uint64_t id,
                      const struct ofs_filesystem *filesystem)
{
    ofs_pointer_file_place(&shared->file, directory, id, filesystem);
    shared->base.generation = id;
}

void ofs_shared_expose(struct ofs_shared_pointer *shared, MPI_Comm comm)
{
    shared->exposure = ofs_exposure_open(comm);
}

void ofs_shared_reset(struct ofs_shared_pointer *shared, int64_t position)
{
    pthread_mutex_lock(&shared->mutex);
    shared->base = (struct ofs_count){shared->base.generation + 1, position};
    shared->own_end = position;
    pthread_mutex_unlock(&shared->mutex);
}

void ofs_shared_adopt(struct ofs_shared_pointer *shared, const struct ofs_topology *topology)
{
    pthread_mutex_lock(&shared->mutex);
    shared->topology = topology;
    pthread_mutex_unlock(&shared->mutex);
}

int64_t ofs_shared_own_end(struct ofs_shared_pointer *shared)
{
    pthread_mutex_lock(&shared->mutex);
    int64_t end = shared->own_end;
    pthread_mutex_unlock(&shared->mutex);
    return end;
}

static ofs_error advance_in_memory(struct ofs_node_count *memory, struct ofs_step *step)
{
    while (atomic_exchange_explicit(&memory->busy, true, memory_order_acquire))
        sched_yield();
    ofs_error error = ofs_count_advance(&memory->count, step);
    atomic_store_explicit(&memory->busy, false, memory_order_release);
    return error;
}

static ofs_error advance(struct ofs_shared_pointer *shared, struct ofs_step *step)
{
    if (shared->topology->size == 1)
        return ofs_count_advance(&shared->alone, step);
    if (ofs_all_share_memory(shared->topology))
        return advance_in_memory(shared->topology->count, step);
    if (shared->exposure)
        return ofs_exposure_advance(shared->exposure, step);
    return ofs_pointer_file_advance(&shared->file, shared->topology->host, step);
}

ofs_error ofs_shared_advance(struct ofs_shared_pointer *shared, int64_t etypes, int64_t *position)
{
    pthread_mutex_lock(&shared->mutex);
    struct ofs_step step = {shared->base, etypes, 0};
    ofs_error error = advance(shared, &step);
    if (!error)
        shared->own_end = step.position + etypes;
    pthread_mutex_unlock(&shared->mutex);
    *position = step.position;
    return error;
}

struct order {
    int64_t start, etypes;
};

static void add_orders(void *to, const void *from, bool unused)
{
    struct order *sum = to;
    const struct order *other = from;

    (void)unused;
    *sum = (struct order){ofs_max(sum->start, other->start), ofs_sum(sum->etypes, other->etypes)};
}

ofs_error ofs_shared_advance_ordered(struct ofs_shared_pointer *shared, struct ofs_comm *comm,
                                     ofs_error error, int64_t etypes, int64_t *position)
{
    struct order all = {ofs_shared_own_end(shared), etypes};
    MPI_Request request = MPI_REQUEST_NULL;
    int64_t before = 0, end;

    if ((error = ofs_allreduce(comm, error, OFS_VALUES(&all, add_orders))))
        return error;
    if (!ofs_scale(1, all.start, all.etypes, &end))
        return ofs_fail(OFS_E_TOO_FAR);
    ofs_shared_reset(shared, end);
    error = ofs_mpi(PMPI_Iexscan(&etypes, &before, 1, MPI_INT64_T, MPI_SUM, comm->mpi, &request));
    error = ofs_first_error(error, ofs_mpi(ofs_await(&request)));
    *position = all.start + (comm->topology->rank > 0 ? before : 0);
    return error;
}

bool ofs_shared_uses_file(const struct ofs_shared_pointer *shared)
{
    return shared->file.is_used;
}

void ofs_shared_close(struct ofs_shared_pointer *shared, struct ofs_comm *comm, bool any_uses_file)
{
    ofs_pointer_file_close(&shared->file);
    ofs_exposure_close(shared->exposure);
    if (!any_uses_file)
        return;
    (void)ofs_agree(comm, OFS_OK);
    if (comm->topology->rank == 0)
        ofs_pointer_file_delete(&shared->file);
    (void)ofs_agree(comm, OFS_OK);
}
