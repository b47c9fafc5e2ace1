/* The MPI request of a nonblocking call. */
#ifndef OFS_REQUEST_H
#define OFS_REQUEST_H

#include "file.h"

/* MPICH and its descendants poll a generalized request while the program waits for it. */
bool ofs_library_polls_requests(void);

struct ofs_request;

/* Every request that was started must be finished. `fh` is null for one that cannot fail. */
ofs_error ofs_request_start(const struct ofs_file *file, MPI_File fh, struct ofs_request **request,
                            MPI_Request *handle);
void ofs_request_finish(struct ofs_request *request, ofs_error error, int64_t bytes);

void ofs_status_set(MPI_Status *status, int64_t bytes);

#endif
