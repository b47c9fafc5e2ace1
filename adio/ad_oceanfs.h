/* ROMIO's face of the driver. It only translates: views, pointers, hints and all I/O belong to the
 * engine behind oceanfs.h. */
#ifndef AD_OCEANFS_H_INCLUDED
#define AD_OCEANFS_H_INCLUDED

#include "ad_oceanfs_hooks.h"
#include "file/oceanfs.h"

#include "mpir_ext.h"

/* The differences between MPICH versions. */
#if MPICH_NUMVERSION >= 40100000
typedef MPI_Aint ADIOI_OCEANFS_Count;
#else
typedef int ADIOI_OCEANFS_Count;
#endif
#define ADIOI_OCEANFS_HOOKS_TAKE_VCI (MPICH_NUMVERSION >= 40300000)
/* From 5.0, MPICH's bindings take ROMIO's mutex and call the error handler around each call. */
#define ADIOI_OCEANFS_IN_BINDINGS (MPICH_NUMVERSION >= 50000000)

/* MPICH 5.0 swaps a predefined type for an internal one of the same size, which would make a long
 * an int64 in external32. The low half of the handle still says which it was. */
static inline MPI_Datatype ADIOI_OCEANFS_Users_type(MPI_Datatype type)
{
#if MPICH_NUMVERSION >= 50000000 && !defined(BUILD_MPI_ABI)
    if (type >> 24 == MPI_BYTE >> 24)
        return (MPI_BYTE & ~0xffff) | (type & 0xffff);
#endif
    return type;
}

/* The offset that stands for the shared pointer. ROMIO lets no negative one through. */
#define ADIOI_OCEANFS_SHARED ((ADIO_Offset)-1)

struct ADIOI_OCEANFS_File {
    struct ofs_file *file;
    unsigned info_version; /* of the copy in fd->info */
};

static inline struct ofs_file *ADIOI_OCEANFS_Engine(ADIO_File fd)
{
    return ((struct ADIOI_OCEANFS_File *)fd->fs_ptr)->file;
}

/* Under MPI_THREAD_MULTIPLE ROMIO holds one mutex for a whole call. Two threads that wait for other
 * ranks under it can deadlock, so it is given up for as long as the engine runs. */
static inline struct ofs_file *ADIOI_OCEANFS_Leave_romio(ADIO_File fd)
{
    MPIR_Ext_cs_exit();
    return ADIOI_OCEANFS_Engine(fd);
}

int ADIOI_OCEANFS_Error(ofs_error error, const char *filename);

static inline int ADIOI_OCEANFS_Rejoin_romio(ADIO_File fd, ofs_error error)
{
    MPIR_Ext_cs_enter();
    return error ? ADIOI_OCEANFS_Error(error, fd->filename) : MPI_SUCCESS;
}

/* Brings fd->info, which MPI_File_get_info copies, up to date. */
ofs_error ADIOI_OCEANFS_Show_info(ADIO_File fd);

/* Whether ROMIO's waits on this communicator are for one of our files. */
void ADIOI_OCEANFS_Mark_comm(MPI_Comm comm);

/* The user's own info of the open that is under way, without ROMIO's additions. */
MPI_Info ADIOI_OCEANFS_Open_info(void);

struct ofs_face ADIOI_OCEANFS_Face(void);

void ADIOI_OCEANFS_OpenColl(ADIO_File fd, int rank, int access_mode, int *error_code);
void ADIOI_OCEANFS_Close(ADIO_File fd, int *error_code);
void ADIOI_OCEANFS_SetInfo(ADIO_File fd, MPI_Info users_info, int *error_code);

#endif
