/* handlers MODE FILE
 *
 *   inherited   a failed call reaches the right error handler, once, with the file and the class
 *   request     so does a nonblocking collective that fails, on a FILE that is always full
 *   fatal       MPI_ERRORS_ARE_FATAL ends the job
 *   fatal-open  also for a FILE that is missing
 *   session     a program without MPI_Init writes the ranks' numbers
 *   hints       prints all the hints of the file, to compare one run with another */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int calls;
static int seen_code;
static MPI_File seen_file;

static void record(MPI_File *file, int *code, ...)
{
    calls++;
    seen_file = *file;
    seen_code = *code;
}

/* It takes the place of a handler that is freed too soon. */
static void ignore(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static void expect(int condition, const char *what)
{
    if (!condition) {
        printf("wrong: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static void expect_handled(int code, MPI_File file, int class, const char *what)
{
    expect(calls == 1 && seen_file == file && class_of(seen_code) == class &&
               class_of(code) == class,
           what);
    calls = 0;
}

static MPI_File create(const char *name)
{
    MPI_File file;
    int code =
        MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    expect(code == MPI_SUCCESS, "open");
    return file;
}

static int set_backward_view(MPI_File file)
{
    MPI_Datatype backward;
    MPI_Type_create_hvector(2, 1, -8, MPI_INT, &backward);
    MPI_Type_commit(&backward);
    int code = MPI_File_set_view(file, 0, MPI_INT, backward, "native", MPI_INFO_NULL);
    MPI_Type_free(&backward);
    return code;
}

static void test_inherited(const char *name)
{
    MPI_Errhandler handler;
    MPI_File file;
    int value = 0;

    MPI_File_create_errhandler(record, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    expect_handled(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                   MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE, "a missing file");

    MPI_Barrier(MPI_COMM_WORLD);
    file = create(name);
    /* From here only the file keeps the handler alive. */
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; i++) {
        MPI_File_get_errhandler(file, &handler);
        MPI_File_set_errhandler(file, handler);
        MPI_Errhandler_free(&handler);
    }
    MPI_Comm_create_errhandler(ignore, &handler);
#ifdef MPI_ABI_VERSION
    expect(MPI_File_fromint(MPI_File_toint(file)) == file, "the handle as a number");
#else
    expect(MPI_File_f2c(MPI_File_c2f(file)) == file, "the Fortran handle");
#endif
    expect_handled(set_backward_view(file), file, MPI_ERR_IO, "an illegal view");
    expect_handled(MPI_File_write_at(file, 0, &value, -1, MPI_INT, MPI_STATUS_IGNORE), file,
                   MPI_ERR_COUNT, "a negative count");
    expect(MPI_File_write_at_all(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
               calls == 0,
           "a good write");
    MPI_File_call_errhandler(file, MPI_ERR_IO);
    expect_handled(MPI_ERR_IO, file, MPI_ERR_IO, "call_errhandler");

    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    expect(class_of(set_backward_view(file)) == MPI_ERR_IO && calls == 0, "MPI_ERRORS_RETURN");
    MPI_Errhandler_free(&handler);
    for (int i = 0; i < 20; i++) {
        MPI_File_get_errhandler(file, &handler);
        expect(handler == MPI_ERRORS_RETURN && MPI_Errhandler_free(&handler) == MPI_SUCCESS,
               "get_errhandler");
    }
    expect(MPI_File_close(&file) == MPI_SUCCESS, "close");
}

/* Completes the request in one of six ways, and gives its own error. */
static int complete(int way, MPI_Request *request)
{
    MPI_Status status = {0};
    int code = MPI_SUCCESS, done = 0, index;

    while (code == MPI_SUCCESS && *request != MPI_REQUEST_NULL) {
        if (way == 0)
            return MPI_Wait(request, MPI_STATUS_IGNORE);
        if (way == 1)
            return MPI_Waitany(1, request, &index, &status);
        if (way == 2)
            code = MPI_Test(request, &done, &status);
        else if (way == 3)
            code = MPI_Testall(1, request, &done, &status);
        else if (way == 4)
            code = MPI_Waitsome(1, request, &done, &index, &status);
        else
            code = MPI_Waitall(1, request, &status);
    }
    return class_of(code) == MPI_ERR_IN_STATUS ? status.MPI_ERROR : code;
}

/* The communicators keep their default handler, which would end the job. */
static void test_request(const char *name)
{
    MPI_File file = create(name);
    MPI_Errhandler handler;
    MPI_Request request;
    int value = 0;

    MPI_File_create_errhandler(record, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_Errhandler_free(&handler);
    for (int way = 0; way < 6; way++) {
        int code = MPI_File_iwrite_at_all(file, 0, &value, 1, MPI_INT, &request);
        expect_handled(code ? code : complete(way, &request), file, MPI_ERR_NO_SPACE, "a request");
    }
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    int code = MPI_File_iwrite_at_all(file, 0, &value, 1, MPI_INT, &request);
    MPI_File_close(&file);
    expect(class_of(code ? code : complete(0, &request)) == MPI_ERR_NO_SPACE,
           "a request that outlives its file");
}

static void test_fatal(const char *name)
{
    MPI_File file = create(name);

    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    set_backward_view(file);
    puts("survived");
    MPI_File_close(&file);
}

static void test_fatal_open(const char *name)
{
    MPI_File file;

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    puts("survived");
}

#if MPI_VERSION >= 4
static void test_session(const char *name)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_File file;
    int rank;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "handlers", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    expect(MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ==
                   MPI_SUCCESS &&
               MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
               MPI_File_close(&file) == MPI_SUCCESS,
           "a file in a session");
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}
#else
static void test_session(const char *name)
{
    (void)name;
    puts("this MPI has no sessions");
}
#endif

static void print_hints(const char *name)
{
    MPI_File file = create(name);
    MPI_Info info;
    int keys, found;

    expect(MPI_File_get_info(file, &info) == MPI_SUCCESS, "get_info");
    MPI_Info_get_nkeys(info, &keys);
    printf("%d hints\n", keys);
    for (int i = 0; i < keys; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        printf("%s=%s\n", key, value);
    }
    MPI_Info_free(&info);
    expect(MPI_File_close(&file) == MPI_SUCCESS, "close");
}

int main(int argc, char **argv)
{
    expect(argc == 3, "the arguments");
    if (strcmp(argv[1], "session") == 0) {
        test_session(argv[2]);
        return EXIT_SUCCESS;
    }
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "inherited") == 0)
        test_inherited(argv[2]);
    else if (strcmp(argv[1], "request") == 0)
        test_request(argv[2]);
    else if (strcmp(argv[1], "fatal") == 0)
        test_fatal(argv[2]);
    else if (strcmp(argv[1], "fatal-open") == 0)
        test_fatal_open(argv[2]);
    else
        print_hints(argv[2]);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
