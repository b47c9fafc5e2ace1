/* Keeps ROMIO's and MPICH's own waits from holding our files up. */
#include "ad_oceanfs.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static bool threaded(void)
{
    int level = MPI_THREAD_SINGLE;

    return PMPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE;
}

/* Guarded by ROMIO's mutex. */
static int comm_key = MPI_KEYVAL_INVALID;
static MPI_Info open_info;

void ADIOI_OCEANFS_Mark_comm(MPI_Comm comm)
{
    if (threaded() && (comm_key != MPI_KEYVAL_INVALID ||
                       PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN,
                                               &comm_key, NULL) == MPI_SUCCESS))
        PMPI_Comm_set_attr(comm, comm_key, NULL);
}

/* Gives up ROMIO's mutex if the wait is for one of our files, and says whether it did. */
static bool step_aside(MPI_Comm comm)
{
    int ours = false;

    if (comm_key != MPI_KEYVAL_INVALID)
        PMPI_Comm_get_attr(comm, comm_key, &(void *){NULL}, &ours);
    if (ours)
        MPIR_Ext_cs_exit();
    return ours;
}

static int step_back(bool stepped_aside, int code)
{
    if (stepped_aside)
        MPIR_Ext_cs_enter();
    return code;
}

int ADIOI_OCEANFS_Allreduce(const void *in, void *out, int count, MPI_Datatype datatype, MPI_Op op,
                            MPI_Comm comm)
{
    bool aside = step_aside(comm);

    return step_back(aside, PMPI_Allreduce(in, out, count, datatype, op, comm));
}

int ADIOI_OCEANFS_Bcast(void *buf, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    bool aside = step_aside(comm);

    return step_back(aside, PMPI_Bcast(buf, count, datatype, root, comm));
}

int ADIOI_OCEANFS_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                       MPI_Comm comm, MPI_Status *status)
{
    bool aside = step_aside(comm);

    return step_back(aside, PMPI_Recv(buf, count, datatype, source, tag, comm, status));
}

/* An open needs ROMIO's mutex throughout. If two threads' opens take it in one order on one rank
 * and in the other on another, they deadlock. So an open first wins a gate on all its ranks. */
static void take_turn(MPI_Comm comm)
{
    static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    bool holding = false;

    MPIR_Ext_cs_exit();
    for (int won = false, tries = 0; !won; tries++) {
        /* Later tries start together, so that a late rank cannot keep the gate shut. */
        won = holding = (tries > 0 || !threaded()) && pthread_mutex_trylock(&gate) == 0;
        if (PMPI_Allreduce(MPI_IN_PLACE, &won, 1, MPI_INT, MPI_MIN, comm) != MPI_SUCCESS)
            break;
        if (!won && holding)
            holding = pthread_mutex_unlock(&gate) != 0;
        if (!won && tries > 0) {
            long noise = (long)(PMPI_Wtime() * 1e9) & ((16384L << ofs_min(tries, 10)) - 1);
            nanosleep(&(struct timespec){.tv_nsec = noise}, NULL);
        }
    }
    MPIR_Ext_cs_enter();
    if (holding)
        pthread_mutex_unlock(&gate);
}

void ADIOI_OCEANFS_Before_open(MPI_Comm comm, const char *filename, MPI_Info info)
{
    int inter = true;

    /* Without a prefix, ROMIO has yet to find out whose the file is. */
    if (filename &&
        (strncasecmp(filename, OFS_PREFIX, strlen(OFS_PREFIX)) == 0 ||
         filename[strcspn(filename, ":/")] != ':') &&
        PMPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS && !inter)
        take_turn(comm);
    open_info = info;
}

MPI_Info ADIOI_OCEANFS_Open_info(void)
{
    return open_info;
}

/* MPICH's list of functions to call in every progress test, which ROMIO has no header for. */
#if ADIOI_OCEANFS_HOOKS_TAKE_VCI
int MPIR_Progress_hook_register(int vci, int (*progress_fn)(int, int *), int *id);
#else
int MPIR_Progress_hook_register(int (*progress_fn)(int *), int *id);
#endif
int MPIR_Progress_hook_activate(int id);
int MPIR_Progress_hook_deactivate(int id);

static int hook_id = -1;

static int on_progress(int *made_progress)
{
    *made_progress = false;
    return ofs_progress() ? MPI_SUCCESS : MPIR_Progress_hook_deactivate(hook_id);
}

#if ADIOI_OCEANFS_HOOKS_TAKE_VCI
static int on_vci_progress(int vci, int *made_progress)
{
    (void)vci;
    return on_progress(made_progress);
}
#endif

/* A rank may sit in MPI_Recv while another waits for their collective. With threads the engine has
 * one of its own for this, and a hook could not call MPI. */
static bool keep_moving(void)
{
#if ADIOI_OCEANFS_HOOKS_TAKE_VCI
    if (hook_id < 0 && MPIR_Progress_hook_register(-1, on_vci_progress, &hook_id) != MPI_SUCCESS)
#else
    if (hook_id < 0 && MPIR_Progress_hook_register(on_progress, &hook_id) != MPI_SUCCESS)
#endif
        return false;
    return MPIR_Progress_hook_activate(hook_id) == MPI_SUCCESS;
}

/* ROMIO frees its host copy of a GPU buffer as soon as a nonblocking entry returns. */
static bool buffers_last(void)
{
#if MPICH_NUMVERSION >= 40300000 && !defined(BUILD_MPI_ABI)
    return !PMPIX_Query_cuda_support() && !PMPIX_Query_ze_support() && !PMPIX_Query_hip_support();
#else
    return true;
#endif
}

struct ofs_face ADIOI_OCEANFS_Face(void)
{
    return (struct ofs_face){buffers_last(), ADIOI_OCEANFS_Error, threaded() ? NULL : keep_moving};
}
