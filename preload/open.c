/* Which files are ours, and the calls that take a name or end a handle. */
#define _GNU_SOURCE
#include "face.h"
#include "storage/filesystem.h"
#include "storage/path.h"
#include "util/notice.h"
#include "util/parse.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define FORCE "ROMIO_FSTYPE_FORCE"

FACE_HOST(PMPI_File_open)
FACE_HOST(PMPI_File_close)
FACE_HOST(PMPI_File_delete)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int hiders;

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* The prefix of another ROMIO driver that a name starts with, or NULL. */
static const char *other_driver(const char *name)
{
    static const char *const prefixes[] = {
        "ufs:",    "nfs:",  "xfs:",    "pvfs2:", "gpfs:",   "panfs:",
        "lustre:", "daos:", "testfs:", "ime:",   "quobyte:"};

    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(name, prefixes[i]))
            return prefixes[i];
    return NULL;
}

/* A host whose ROMIO lacks the driver fails every open while the variable names it. So it names
 * one of the host's for as long as any thread is in such a call; removing it could upset another
 * thread's getenv. Returns whether to call unhide_force. */
static bool hide_force(const char *name)
{
    const char *driver = other_driver(name);

    pthread_mutex_lock(&mutex);
    bool hidden = hiders > 0 || (starts_with(getenv(FORCE), OFS_PREFIX) &&
                                 !setenv(FORCE, driver ? driver : "ufs:", 1));
    hiders += hidden;
    pthread_mutex_unlock(&mutex);
    return hidden;
}

static int unhide_force(bool hidden, int code)
{
    pthread_mutex_lock(&mutex);
    if (hidden && --hiders == 0 && setenv(FORCE, OFS_PREFIX, 1) != 0)
        hiders = 1; /* so that it still counts as set */
    pthread_mutex_unlock(&mutex);
    return code;
}

static int host_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *fh)
{
    bool hidden = hide_force(name);

    return unhide_force(hidden, host_PMPI_File_open()(comm, name, amode, info, fh));
}

/* The greatest over the ranks. Other files' nonblocking calls go on meanwhile, since a rank may be
 * waiting for one before it gets here. */
static int greatest(MPI_Comm comm, int value)
{
    MPI_Request request;
    int result = value;

    if (PMPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_MAX, comm, &request) == MPI_SUCCESS)
        ofs_await(&request);
    return result;
}

static bool takes_all(void)
{
    const char *value = getenv("OCEANFS_ALL");
    int choice = value && *value ? ofs_parse_switch(value) : OFS_DISABLE;
    char text[160];

    if (choice < 0) {
        (void)snprintf(text, sizeof text, "OCEANFS_ALL=\"%.60s\" is not true or false; using false",
                       value);
        ofs_notice(false, NULL, text);
    }
    return choice == OFS_ENABLE;
}

/* The file's path if it is ours, else NULL. Collective, for a name that only statfs can settle. */
static const char *our_path(MPI_Comm comm, const char *name)
{
    int inter = true, rank = 0, ours = false, initialized = false;
    int64_t type;

    if (starts_with(name, OFS_PREFIX))
        name += strlen(OFS_PREFIX), ours = true;
    else if (!name || other_driver(name))
        return NULL;
    /* A program that uses only sessions has no MPI_COMM_SELF to make a handle on. */
    if (PMPI_Initialized(&initialized) != MPI_SUCCESS || !initialized)
        return NULL;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return NULL;

    pthread_mutex_lock(&mutex);
    const char *force = getenv(FORCE);
    ours = ours || hiders > 0 || starts_with(force, OFS_PREFIX) || takes_all();
    bool settled = ours || other_driver(force);
    pthread_mutex_unlock(&mutex);
    if (!settled) {
        PMPI_Comm_rank(comm, &rank);
        ours = greatest(comm,
                        rank == 0 && ofs_path_type(name, &type) == OFS_OK && ofs_is_oceanfs(type));
    }
    return ours ? name : NULL;
}

/* It starts with the default error handler, as every new file does. */
static MPI_File open_stand_in(void)
{
    /* The host reads ROMIO_HINTS too, and fails or crashes on some values of these. */
    static const char *const safe_hints[][2] = {{"cb_buffer_size", "4096"},
                                                {"cb_config_list", "*:1"},
                                                {"cb_nodes", "1"},
                                                {"romio_cb_pfr", "disable"}};
    char name[32] = "/dev/null";
    MPI_File fh = MPI_FILE_NULL;
    MPI_Info info;
    int code = PMPI_Info_create(&info);

    if (code != MPI_SUCCESS)
        return MPI_FILE_NULL;
#ifdef OPEN_MPI
    /* It names a semaphore after the last part, and would fail on one of another user's. */
    (void)snprintf(name, sizeof name, "/proc/%ld", (long)getpid());
#endif
    for (size_t i = 0; i < sizeof safe_hints / sizeof *safe_hints && code == MPI_SUCCESS; i++)
        code = PMPI_Info_set(info, safe_hints[i][0], safe_hints[i][1]);
    if (code == MPI_SUCCESS)
        code = host_open(MPI_COMM_SELF, name, MPI_MODE_RDONLY, info, &fh);
    PMPI_Info_free(&info);
#ifdef MPICH_VERSION
    /* ROMIO drops a reference to the inherited handler at close, without having taken one. */
    if (code == MPI_SUCCESS)
        PMPI_File_get_errhandler(fh, &(MPI_Errhandler){0});
#endif
    return code == MPI_SUCCESS ? fh : MPI_FILE_NULL;
}

static struct handle *new_handle(const char *path)
{
    struct handle *handle = calloc(1, sizeof *handle + strlen(path) + 1);

    if (!handle)
        return NULL;
    memcpy(handle->name, path, strlen(path) + 1);
    handle->comm = MPI_COMM_NULL;
    handle->fh = open_stand_in();
    return handle;
}

static int end_handle(struct handle *handle, int code)
{
    face_forget(handle);
    if (handle->fh != MPI_FILE_NULL)
        host_PMPI_File_close()(&handle->fh);
    if (handle->comm != MPI_COMM_NULL)
        PMPI_Comm_free(&handle->comm);
    free(handle);
    return code;
}

int PMPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    const char *path = fh ? our_path(comm, filename) : NULL;

    if (!path)
        return host_open(comm, filename, amode, info, fh);
    *fh = MPI_FILE_NULL;

    struct handle *handle = new_handle(path);
    bool lacking = greatest(comm, !handle || handle->fh == MPI_FILE_NULL || !face_remember(handle));
    if (!handle)
        return face_code(ofs_fail(OFS_E_MEMORY), path);

    ofs_error error =
        lacking ? ofs_fail(OFS_E_HANDLE) : ofs_mpi(PMPI_Comm_dup(comm, &handle->comm));
    if (!error)
        error = ofs_open(handle->comm, path, amode, info, face_abilities(), &handle->file);
    if (error)
        return end_handle(handle, face_raise_on_null(handle, error));
    handle->amode = amode;
    *fh = handle->fh;
    return MPI_SUCCESS;
}

int PMPI_File_close(MPI_File *fh)
{
    struct handle *handle = fh ? face_find(*fh) : NULL;

    if (!handle)
        return host_PMPI_File_close()(fh);
    *fh = MPI_FILE_NULL;
    return end_handle(handle, face_raise(handle, ofs_close(handle->file)));
}

int PMPI_File_delete(const char *filename, MPI_Info info)
{
    const char *path = our_path(MPI_COMM_SELF, filename);

    if (!path) {
        bool hidden = hide_force(filename);
        return unhide_force(hidden, host_PMPI_File_delete()(filename, info));
    }
    ofs_error error = ofs_delete(path);
    struct handle *handle = error ? new_handle(path) : NULL;
    if (handle)
        return end_handle(handle, face_raise_on_null(handle, error));
    return error ? face_code(error, path) : MPI_SUCCESS;
}

__typeof__(PMPI_File_open) MPI_File_open __attribute__((alias("PMPI_File_open")));
__typeof__(PMPI_File_close) MPI_File_close __attribute__((alias("PMPI_File_close")));
__typeof__(PMPI_File_delete) MPI_File_delete __attribute__((alias("PMPI_File_delete")));
