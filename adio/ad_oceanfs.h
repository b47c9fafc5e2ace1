/* ROMIO's face of the driver. It takes its files' calls whole, through adio_calls.h, and only
 * translates handles and errors. All else belongs to the engine behind oceanfs.h. */
#ifndef AD_OCEANFS_H_INCLUDED
#define AD_OCEANFS_H_INCLUDED

#include "adio.h"
#include "adio_calls.h"
#include "file/oceanfs.h"

int ADIOI_OCEANFS_Open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh);
int ADIOI_OCEANFS_Close(MPI_File *fh);
int ADIOI_OCEANFS_Delete(const char *filename, MPI_Info info);

/* Calls the error handler of `fh`, which may be null, if there is an error. Returns its code. */
int ADIOI_OCEANFS_Raise(MPI_File fh, const char *name, ofs_error error);

struct ofs_face ADIOI_OCEANFS_Face(void);

#endif
