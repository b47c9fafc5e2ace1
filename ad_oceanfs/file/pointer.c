#include "pointer.h"

void ofs_shared_reset(struct ofs_file *file, int64_t position)
{
    file->shared.base = file->shared.own_end = position;
    file->shared.epoch++;
}

ofs_error ofs_shared_advance(struct ofs_file *file, int64_t etypes, int64_t *position)
{
    ofs_error error = ofs_counter_advance(&file->shared, file->comm.topology, etypes, position);

    if (!error)
        file->shared.own_end = *position + etypes;
    return error;
}

ofs_error ofs_shared_advance_ordered(struct ofs_file *file, ofs_error error, int64_t etypes,
                                     int64_t *position)
{
    struct ofs_operand operand = ofs_operand(error);
    MPI_Request request = MPI_REQUEST_NULL;
    int64_t before = 0, end;

    operand.range.end = file->shared.own_end;
    operand.bytes = etypes;
    if (ofs_allreduce(&file->calls, &operand))
        return operand.error;
    if (!ofs_scale(1, operand.range.end, operand.bytes, &end))
        return ofs_fail(OFS_E_TOO_FAR);
    ofs_shared_reset(file, end);
    error =
        ofs_mpi(PMPI_Iexscan(&etypes, &before, 1, MPI_INT64_T, MPI_SUM, file->comm.mpi, &request));
    error = ofs_first_error(error, ofs_mpi(ofs_await(&request)));
    *position = operand.range.end + (file->rank > 0 ? before : 0);
    return error;
}
