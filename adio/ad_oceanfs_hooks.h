/* What ROMIO's own files see of the driver, once `register` has edited them.
 *
 * The operations table carries the data. These hooks take the calls that ROMIO would otherwise
 * answer from its flattened copy of the view, or in a way that loses an error. They act on our
 * files only. */
#ifndef AD_OCEANFS_HOOKS_H_INCLUDED
#define AD_OCEANFS_HOOKS_H_INCLUDED

#include "adio.h"

#include <stdint.h>

#define ADIO_OCEANFS 172

extern struct ADIOI_Fns_struct ADIO_OCEANFS_operations;

int ADIOI_OCEANFS_Is_mount(int64_t statfs_type);

static inline int ADIOI_OCEANFS_Owns(MPI_File fh)
{
    if (fh == MPI_FILE_NULL)
        return 0;
    ADIO_File fd = MPIO_File_resolve(fh);
    return fd && fd->cookie == ADIOI_FILE_COOKIE && fd->file_system == ADIO_OCEANFS;
}

void ADIOI_OCEANFS_Before_open(MPI_Comm comm, const char *filename, MPI_Info info);

/* Each of these stands for the whole of the MPI call of that name. */
int ADIOI_OCEANFS_File_close(MPI_File *fh);
int ADIOI_OCEANFS_File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype,
                                MPI_Datatype filetype, const char *datarep, MPI_Info info);
int ADIOI_OCEANFS_File_get_view(MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype,
                                MPI_Datatype *filetype, char *datarep);
int ADIOI_OCEANFS_File_get_type_extent(MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent);
int ADIOI_OCEANFS_File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset *disp);
int ADIOI_OCEANFS_File_get_position_shared(MPI_File fh, MPI_Offset *offset);
int ADIOI_OCEANFS_File_seek(MPI_File fh, MPI_Offset offset, int whence);
int ADIOI_OCEANFS_File_seek_shared(MPI_File fh, MPI_Offset offset, int whence);
int ADIOI_OCEANFS_File_preallocate(MPI_File fh, MPI_Offset size);
int ADIOI_OCEANFS_File_set_atomicity(MPI_File fh, int flag);
int ADIOI_OCEANFS_File_sync(MPI_File fh);

/* And this for the six calls that end a split collective. */
int ADIOI_OCEANFS_File_split_end(MPI_File fh, MPI_Status *status);

/* Each of these stands in for a routine that the MPI layer calls, and passes other files on. */
void ADIOI_OCEANFS_Get_position(ADIO_File fd, ADIO_Offset *offset);
void ADIOI_OCEANFS_Get_shared_fp(ADIO_File fd, ADIO_Offset incr, ADIO_Offset *shared_fp,
                                 int *error_code);
int ADIOI_OCEANFS_Allreduce(const void *in, void *out, int count, MPI_Datatype datatype, MPI_Op op,
                            MPI_Comm comm);
int ADIOI_OCEANFS_Bcast(void *buf, int count, MPI_Datatype datatype, int root, MPI_Comm comm);
int ADIOI_OCEANFS_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                       MPI_Comm comm, MPI_Status *status);

#ifdef ADIOI_OCEANFS_IN_MPI_LAYER
#undef MPI_Allreduce
#undef MPI_Bcast
#undef MPI_Recv
#define MPI_Allreduce ADIOI_OCEANFS_Allreduce
#define MPI_Bcast ADIOI_OCEANFS_Bcast
#define MPI_Recv ADIOI_OCEANFS_Recv
#define ADIOI_Get_position ADIOI_OCEANFS_Get_position
#define ADIO_Get_shared_fp ADIOI_OCEANFS_Get_shared_fp
#endif

#endif
