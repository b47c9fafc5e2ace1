#include "ways.h"
#include "expect.h"

const struct way ways[WAYS] = {
    [AT_ALL] = {"write_at_all", .collective = true},
    [ALL] = {"write_all", .collective = true, .moves_pointer = true},
    [AT] = {"write_at", .collective = false},
    [POINTER] = {"write", .moves_pointer = true},
    [I_AT_ALL] = {"iwrite_at_all", .collective = true, .nonblocking = true},
    [I_ALL] = {"iwrite_all", .collective = true, .nonblocking = true, .moves_pointer = true},
    [I_AT] = {"iwrite_at", .nonblocking = true},
    [I_POINTER] = {"iwrite", .nonblocking = true, .moves_pointer = true},
    [SPLIT_AT_ALL] = {"write_at_all_begin", .collective = true},
    [SPLIT_ALL] = {"write_all_begin", .collective = true, .moves_pointer = true},
};

const struct way *way = &ways[AT_ALL];
bool large_counts;

#if MPI_VERSION >= 4
#define SIZED(name, ...) (large_counts ? name##_c(__VA_ARGS__) : name(__VA_ARGS__))
#else
#define SIZED(name, ...) name(__VA_ARGS__)
#endif

/* The reading or writing call whose name has `before` and `after` around the verb. */
#define CALL(direction, before, after, ...)                                                        \
    ((direction) == WRITE ? SIZED(MPI_File_##before##write##after, __VA_ARGS__)                    \
                          : SIZED(MPI_File_##before##read##after, __VA_ARGS__))

static int begin(enum direction direction, MPI_File fh, MPI_Offset offset, void *buffer, int count,
                 MPI_Datatype type, MPI_Status *status, MPI_Request *request)
{
    switch (way - ways) {
        case AT_ALL:
            return CALL(direction, , _at_all, fh, offset, buffer, count, type, status);
        case ALL:
            return CALL(direction, , _all, fh, buffer, count, type, status);
        case AT:
            return CALL(direction, , _at, fh, offset, buffer, count, type, status);
        case POINTER:
            return CALL(direction, , , fh, buffer, count, type, status);
        case I_AT_ALL:
            return CALL(direction, i, _at_all, fh, offset, buffer, count, type, request);
        case I_ALL:
            return CALL(direction, i, _all, fh, buffer, count, type, request);
        case I_AT:
            return CALL(direction, i, _at, fh, offset, buffer, count, type, request);
        case I_POINTER:
            return CALL(direction, i, , fh, buffer, count, type, request);
        case SPLIT_AT_ALL:
            return CALL(direction, , _at_all_begin, fh, offset, buffer, count, type);
        default:
            return CALL(direction, , _all_begin, fh, buffer, count, type);
    }
}

static int end(enum direction direction, MPI_File fh, void *buffer, MPI_Status *status,
               MPI_Request *request)
{
    if (way == &ways[SPLIT_AT_ALL])
        return direction == WRITE ? MPI_File_write_at_all_end(fh, buffer, status)
                                  : MPI_File_read_at_all_end(fh, buffer, status);
    if (way == &ways[SPLIT_ALL])
        return direction == WRITE ? MPI_File_write_all_end(fh, buffer, status)
                                  : MPI_File_read_all_end(fh, buffer, status);
    return *request == MPI_REQUEST_NULL ? MPI_SUCCESS : MPI_Wait(request, status);
}

int transfer(enum direction direction, MPI_File fh, MPI_Offset offset, void *buffer, int count,
             MPI_Datatype type, MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    /* A count that the library fails to set must not look right. */
    if (status != MPI_STATUS_IGNORE)
        CHECK(MPI_Status_set_elements(status, MPI_BYTE, 987654321));
    if (way->moves_pointer)
        CHECK(MPI_File_seek(fh, offset, MPI_SEEK_SET));
    int begun = begin(direction, fh, offset, buffer, count, type, status, &request);
    int ended = end(direction, fh, buffer, status, &request);
    return begun != MPI_SUCCESS ? begun : ended;
}
