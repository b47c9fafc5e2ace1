/* How errors reach the program: as codes with our message, and through its error handlers.
 *
 * MPI has no call that gives a handler's function or adds a reference to it. So we note the
 * function when the handler is made, and count our own references. MPI_Errhandler_free uses those
 * up first, so the host keeps the handler until the last reference of either kind is gone. */
#include "face.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* MPICH garbles the text of a code that MPI_Add_error_code adds to a standard class. This is the
 * function that it exports for ROMIO. */
int MPIR_Err_create_code(int last, int fatal, const char *function, int line, int class,
                         const char *generic, const char *specific, ...) __attribute__((weak));

/* With MPI 5's standard ABI, mpi.h does not say which library the host is. */
static bool host_is_mpich(void)
{
    return MPIR_Err_create_code != NULL;
}

/* Codes cannot be freed, so each class reuses a few in turn. */
static int add_code(int class, const char *message)
{
    enum {
        CLASSES = 128,
        KEPT = 16
    };
    static pthread_mutex_t codes_mutex = PTHREAD_MUTEX_INITIALIZER;
    static int codes[CLASSES][KEPT];
    static unsigned turns[CLASSES];

    if (class >= CLASSES)
        return class;
    pthread_mutex_lock(&codes_mutex);
    int *code = &codes[class][turns[class]++ % KEPT];
    bool made = (*code || PMPI_Add_error_code(class, code) == MPI_SUCCESS) &&
                PMPI_Add_error_string(*code, message) == MPI_SUCCESS;
    int result = made ? *code : class;
    pthread_mutex_unlock(&codes_mutex);
    return result;
}

int face_code(ofs_error error, const char *name)
{
    char message[OFS_MESSAGE_BYTES];

    ofs_error_message(error, name, message);
    if (!host_is_mpich())
        return add_code(ofs_error_class(error), message);
    return MPIR_Err_create_code(MPI_SUCCESS, 0, "oceanfs", __LINE__, ofs_error_class(error), "**io",
                                "**io %s", message);
}

/* A file of the host's, open for a moment, through which the host checks or calls an error handler
 * that only it knows, such as one of C++. */
static MPI_File open_any(void)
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
    /* Open MPI names a semaphore after the last part, and would fail on one of another user's. */
    if (!host_is_mpich())
        (void)snprintf(name, sizeof name, "/proc/%ld", (long)getpid());
    for (size_t i = 0; i < sizeof safe_hints / sizeof *safe_hints && code == MPI_SUCCESS; i++)
        code = PMPI_Info_set(info, safe_hints[i][0], safe_hints[i][1]);
    if (code == MPI_SUCCESS)
        code = face_host_open(MPI_COMM_SELF, name, MPI_MODE_RDONLY, info, &fh);
    PMPI_Info_free(&info);
    /* ROMIO drops a reference to the inherited handler at close, without having taken one. */
    if (code == MPI_SUCCESS && host_is_mpich())
        PMPI_File_get_errhandler(fh, &(MPI_Errhandler){0});
    return code == MPI_SUCCESS ? fh : MPI_FILE_NULL;
}

/* If it fails to open or refuses the handler, gives MPI_FILE_NULL and says which in `*refused`. */
static MPI_File open_stand_in(MPI_Errhandler handler, bool *refused)
{
    MPI_File fh = open_any();

    *refused =
        fh != MPI_FILE_NULL && (PMPI_File_set_errhandler(fh, MPI_ERRORS_RETURN) != MPI_SUCCESS ||
                                PMPI_File_set_errhandler(fh, handler) != MPI_SUCCESS);
    if (*refused)
        PMPI_File_close(&fh);
    return fh;
}

#ifdef OPEN_MPI
typedef void fortran_function(MPI_Fint *fh, MPI_Fint *code);
#else
typedef face_function fortran_function; /* no other host shows us one */
#endif

/* Has neither function if the handler is predefined, or was made in a way that we do not see. */
struct note {
    MPI_Errhandler handler;
    MPI_File_errhandler_function *in_c;
    fortran_function *in_fortran;
    long references;
    struct note *next;
};

/* There is a note for each value that a handle has had, and hosts reuse those. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct note *notes;

/* With the mutex held. NULL if there is none, and none is wanted or can be made. */
static struct note *note_of(MPI_Errhandler handler, bool make)
{
    struct note *note = notes;

    while (note && note->handler != handler)
        note = note->next;
    if (!note && make && (note = malloc(sizeof *note))) {
        *note = (struct note){handler, .next = notes};
        notes = note;
    }
    return note;
}

static void note_function(MPI_Errhandler handler, MPI_File_errhandler_function *in_c,
                          fortran_function *in_fortran)
{
    pthread_mutex_lock(&mutex);
    struct note *note = note_of(handler, true);
    if (note)
        *note = (struct note){handler, in_c, in_fortran, 0, note->next};
    pthread_mutex_unlock(&mutex);
}

static struct note read_note(MPI_Errhandler handler)
{
    pthread_mutex_lock(&mutex);
    const struct note *note = note_of(handler, false);
    struct note copy = note ? *note : (struct note){0};
    pthread_mutex_unlock(&mutex);
    return copy;
}

static ofs_error add_reference(MPI_Errhandler handler)
{
    pthread_mutex_lock(&mutex);
    struct note *note = note_of(handler, true);
    if (note)
        note->references++;
    pthread_mutex_unlock(&mutex);
    return note ? OFS_OK : ofs_fail(OFS_E_MEMORY);
}

static bool is_fatal(MPI_Errhandler handler)
{
#ifdef MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT)
        return true;
#endif
    return handler == MPI_ERRORS_ARE_FATAL;
}

static bool is_for_files(MPI_Errhandler handler)
{
    struct note note = read_note(handler);
    bool refused = false;

    if (handler == MPI_ERRHANDLER_NULL)
        return false;
    if (handler == MPI_ERRORS_RETURN || is_fatal(handler) || note.in_c || note.in_fortran)
        return true;

    MPI_File stand_in = open_stand_in(handler, &refused);
    if (stand_in != MPI_FILE_NULL)
        PMPI_File_close(&stand_in);
    return !refused;
}

FACE_WRAPS(MPI_File_call_errhandler)

/* MPICH's launcher drops what it has not read from a rank when it hears of an abort. */
static void await_reader(int fd)
{
    struct stat status;
    int unread = 0;

    if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
        return;
    for (int ms = 0; ms < 5000 && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0; ms++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void end_job(int code)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int class = MPI_ERR_IO;

    PMPI_Error_string(code, text, &(int){0});
    PMPI_Error_class(code, &class);
    (void)fprintf(stderr, "oceanfs: fatal error in a call on a file: %s\n", text);
    await_reader(STDERR_FILENO);
    PMPI_Abort(MPI_COMM_WORLD, class);
    /* MPICH 5 may return from that, and leave it to the launcher to end the process. */
    _Exit(class);
}

static void have_host_call(MPI_Errhandler handler, MPI_File fh, int code)
{
#ifdef MPIR_ERRORS_THROW_EXCEPTIONS
    /* MPICH's C++ binding throws for the code that we return. */
    if (handler == MPIR_ERRORS_THROW_EXCEPTIONS)
        return;
#endif
    MPI_File stand_in = open_stand_in(handler, &(bool){false});

    if (stand_in == MPI_FILE_NULL)
        return;
    face_alias(stand_in, fh);
    host_PMPI_File_call_errhandler()(stand_in, code);
    face_alias(NULL, NULL);
    PMPI_File_close(&stand_in);
}

/* As the host would for a file of its own. */
static void call_handler(MPI_Errhandler handler, MPI_File fh, int code)
{
    struct note note = read_note(handler);

    if (note.in_c)
        note.in_c(&fh, &code, NULL);
#ifdef OPEN_MPI
    else if (note.in_fortran)
        note.in_fortran(&(MPI_Fint){PMPI_File_c2f(fh)}, &(MPI_Fint){code});
#endif
    else if (is_fatal(handler))
        end_job(code);
    else if (handler != MPI_ERRORS_RETURN)
        have_host_call(handler, fh, code);
}

int face_raise(const struct handle *handle, ofs_error error)
{
    if (!error)
        return MPI_SUCCESS;

    int code = face_code(error, handle->name);
    call_handler(handle->handler, handle->fh, code);
    return code;
}

int face_raise_on_null(const char *name, ofs_error error)
{
    MPI_Errhandler handler;

    if (!error)
        return MPI_SUCCESS;

    int code = face_code(error, name);
    if (PMPI_File_get_errhandler(MPI_FILE_NULL, &handler) == MPI_SUCCESS) {
        call_handler(handler, MPI_FILE_NULL, code);
        PMPI_Errhandler_free(&handler);
    }
    return code;
}

FACE_WRAPS(MPI_File_create_errhandler)
int PMPI_File_create_errhandler(MPI_File_errhandler_function *function, MPI_Errhandler *errhandler)
{
    int code = host_PMPI_File_create_errhandler()(function, errhandler);

    if (code == MPI_SUCCESS)
        note_function(*errhandler, function, NULL);
    return code;
}

#ifdef MPICH_VERSION
/* Its C++ binding makes a handler as if for C, and then says that the function is not one. */
void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, void (*caller)(void));

FACE_HOST(MPII_Errhandler_set_cxx)

void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, void (*caller)(void))
{
    host_MPII_Errhandler_set_cxx()(errhandler, caller);
    note_function(errhandler, NULL, NULL);
}
#endif

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 50000000
/* Its Fortran bindings make handlers so, and the handle may be one that we have an old note of. */
FACE_WRAPS(MPIX_File_create_errhandler_x)
int PMPIX_File_create_errhandler_x(MPIX_File_errhandler_function_x *function,
                                   MPIX_Destructor_function *destructor, void *state,
                                   MPI_Errhandler *errhandler)
{
    int code = host_PMPIX_File_create_errhandler_x()(function, destructor, state, errhandler);

    if (code == MPI_SUCCESS)
        note_function(*errhandler, NULL, NULL);
    return code;
}
#endif

#ifdef OPEN_MPI
/* Its Fortran bindings make a handler without the C call. mpi_f08 uses the first of these names. */
void ompi_file_create_errhandler_f(fortran_function *function, MPI_Fint *errhandler,
                                   MPI_Fint *code);
__typeof__(ompi_file_create_errhandler_f) mpi_file_create_errhandler_
    __attribute__((alias("ompi_file_create_errhandler_f")));

FACE_HOST(ompi_file_create_errhandler_f)

void ompi_file_create_errhandler_f(fortran_function *function, MPI_Fint *errhandler, MPI_Fint *code)
{
    MPI_Fint result;

    host_ompi_file_create_errhandler_f()(function, errhandler, &result);
    if (result == MPI_SUCCESS)
        note_function(PMPI_Errhandler_f2c(*errhandler), NULL, function);
    if (code)
        *code = result;
}
#endif

FACE_WRAPS(MPI_Errhandler_free)
int PMPI_Errhandler_free(MPI_Errhandler *errhandler)
{
    pthread_mutex_lock(&mutex);
    struct note *note = errhandler ? note_of(*errhandler, false) : NULL;
    bool counted_here = note && note->references > 0;
    if (counted_here) {
        note->references--;
        *errhandler = MPI_ERRHANDLER_NULL;
    }
    pthread_mutex_unlock(&mutex);
    return counted_here ? MPI_SUCCESS : host_PMPI_Errhandler_free()(errhandler);
}

FACE_WRAPS(MPI_File_set_errhandler)
int PMPI_File_set_errhandler(MPI_File fh, MPI_Errhandler errhandler)
{
    if (!face_owns(fh = face_resolve(fh)))
        return host_PMPI_File_set_errhandler()(fh, errhandler);

    struct handle *handle = face_find(fh);
    if (!handle)
        return face_raise_closed();

    ofs_error error =
        is_for_files(errhandler) ? add_reference(errhandler) : ofs_fail(OFS_E_HANDLER);
    if (!error)
        PMPI_Errhandler_free(&(MPI_Errhandler){atomic_exchange(&handle->handler, errhandler)});
    return face_raise(handle, error);
}

FACE_WRAPS(MPI_File_get_errhandler)
int PMPI_File_get_errhandler(MPI_File fh, MPI_Errhandler *errhandler)
{
    if (!face_owns(fh = face_resolve(fh)))
        return host_PMPI_File_get_errhandler()(fh, errhandler);

    const struct handle *handle = face_find(fh);
    if (!handle)
        return face_raise_closed();
    if (!errhandler)
        return face_raise(handle, ofs_fail(OFS_E_NULL_ARGUMENT));
    *errhandler = handle->handler;
    return face_raise(handle, add_reference(*errhandler));
}

int PMPI_File_call_errhandler(MPI_File fh, int errorcode)
{
    if (!face_owns(fh = face_resolve(fh)))
        return host_PMPI_File_call_errhandler()(fh, errorcode);

    const struct handle *handle = face_find(fh);
    if (!handle)
        return face_raise_closed();
    call_handler(handle->handler, fh, errorcode);
    return MPI_SUCCESS;
}
