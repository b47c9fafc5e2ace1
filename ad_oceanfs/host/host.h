/* The MPI library underneath. The engine calls it by its PMPI_ names only, so that profiling tools
 * see the application's calls and not ours. */
#ifndef OFS_HOST_H
#define OFS_HOST_H

#include "../util/error.h"

#ifdef BUILD_MPI_ABI
#include "romio_abi_internal.h"
#else
#include <mpi.h>
#endif

/* Tags on the file's own communicator. */
enum {
    OFS_TAG_PACKETS = 7100,
    OFS_TAG_REPLY,
    OFS_TAG_REPORT,
    OFS_TAG_DEVICE,
    OFS_TAG_ALLREDUCE, /* plus the channel */
};

static inline ofs_error ofs_mpi(int code)
{
    return code == MPI_SUCCESS ? OFS_OK : ofs_fail(OFS_E_MPI);
}

#endif
