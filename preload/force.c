/* The host's calls that take a name, and ROMIO_FSTYPE_FORCE, which they must not see. */
#include "face.h"

#include <pthread.h>
#include <stdlib.h>

FACE_HOST(PMPI_File_open)
FACE_HOST(PMPI_File_delete)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int hiders;

/* A host whose ROMIO lacks the driver fails every open while the variable names it. So it names
 * one of the host's for as long as any thread is in such a call; removing it could upset another
 * thread's getenv. Returns whether to call unhide_force. */
static bool hide_force(const char *name)
{
    const char *driver = ofs_other_prefix(name);

    pthread_mutex_lock(&mutex);
    bool hidden = hiders > 0 || (ofs_force() == OFS_FORCED_OURS &&
                                 !setenv(OFS_FORCE, driver ? driver : "ufs:", 1));
    hiders += hidden;
    pthread_mutex_unlock(&mutex);
    return hidden;
}

static int unhide_force(bool hidden, int code)
{
    pthread_mutex_lock(&mutex);
    if (hidden && --hiders == 0 && setenv(OFS_FORCE, OFS_PREFIX, 1) != 0)
        hiders = 1; /* so that it still counts as set */
    pthread_mutex_unlock(&mutex);
    return code;
}

struct ofs_rules face_rules(void)
{
    pthread_mutex_lock(&mutex);
    enum ofs_force force = hiders > 0 ? OFS_FORCED_OURS : ofs_force();
    pthread_mutex_unlock(&mutex);
    return (struct ofs_rules){.force = force};
}

int face_host_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *fh)
{
    bool hidden = hide_force(name);

    return unhide_force(hidden, host_PMPI_File_open()(comm, name, amode, info, fh));
}

int face_host_delete(const char *name, MPI_Info info)
{
    bool hidden = hide_force(name);

    return unhide_force(hidden, host_PMPI_File_delete()(name, info));
}
