/* What the engine needs of MPICH beyond MPI: error codes with a message, and progress. */
#include "ad_oceanfs.h"
#include "adio_extern.h"
#include "mpir_before_finalize.h"
#include "mpir_err_raised.h"

#include <pthread.h>

static int make_code(ofs_error error, const char *name)
{
    char message[OFS_MESSAGE_BYTES];

    ofs_error_message(error, name, message);
    return MPIO_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, "ad_oceanfs", __LINE__,
                                ofs_error_class(error), "**io", "**io %s", message);
}

/* MPIO_Err_return_file crashes on a fatal error without a file, and from 4.3 on returns success
 * once a handler has run. */
int ADIOI_OCEANFS_Raise(MPI_File fh, const char *name, ofs_error error)
{
    if (!error)
        return MPI_SUCCESS;

    int code = make_code(error, name);
    MPI_Errhandler handler =
        fh == MPI_FILE_NULL ? ADIOI_DFLT_ERR_HANDLER : MPIO_File_resolve(fh)->err_handler;
    /* The C++ binding throws for the code that we return. */
    if (handler != MPIR_ERRORS_THROW_EXCEPTIONS)
        PMPI_File_call_errhandler(fh, code);
    return code;
}

static bool is_committed(MPI_Datatype type, MPI_Comm unused)
{
    (void)unused;
    return MPIR_Ext_datatype_iscommitted(type) == MPI_SUCCESS;
}

/* MPICH's list of functions to call in every progress test, which ROMIO has no header for. */
#define HOOKS_TAKE_VCI (MPICH_NUMVERSION >= 40300000)
#if HOOKS_TAKE_VCI
int MPIR_Progress_hook_register(int vci, int (*progress_fn)(int, int *), int *id);
#else
int MPIR_Progress_hook_register(int (*progress_fn)(int *), int *id);
#endif
int MPIR_Progress_hook_activate(int id);
int MPIR_Progress_hook_deactivate(int id);

static int hook_id;
static bool is_hooked, is_threaded;

/* With threads the engine has one of its own to move calls on, and a hook could not call MPI. */
static int on_progress(int *made_progress)
{
    *made_progress = false;
    if (!is_threaded)
        ofs_progress();
    return ofs_give_way() ? MPI_SUCCESS : MPIR_Progress_hook_deactivate(hook_id);
}

#if HOOKS_TAKE_VCI
static int on_vci_progress(int vci, int *made_progress)
{
    (void)vci;
    return on_progress(made_progress);
}
#endif

static void register_hooks(void)
{
    int level = MPI_THREAD_SINGLE;

    is_threaded = PMPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE;
    MPIR_Before_finalize = ofs_before_finalize;
#if HOOKS_TAKE_VCI
    is_hooked = MPIR_Progress_hook_register(-1, on_vci_progress, &hook_id) == MPI_SUCCESS;
#else
    is_hooked = MPIR_Progress_hook_register(on_progress, &hook_id) == MPI_SUCCESS;
#endif
}

/* A rank may sit in MPI_Recv while another waits for their collective. */
static bool keep_moving(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, register_hooks);
    return is_hooked && MPIR_Progress_hook_activate(hook_id) == MPI_SUCCESS && !is_threaded;
}

struct ofs_face ADIOI_OCEANFS_Face(void)
{
    return (struct ofs_face){.defers = true,
                             .make_code = make_code,
                             .keep_moving = keep_moving,
                             .request_failed = MPIR_Err_set_raised,
                             .is_committed = is_committed};
}
