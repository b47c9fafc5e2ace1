/* Preloaded into oceanfs-bench, to play a driver that misbehaves as $MEDDLE says:
 *
 *   write, read   one wrong bit in byte $MEDDLE_BYTE of the last rank's buffer
 *   drop          only the first collective write is carried out
 *   place         each write prints where in a page its buffer starts
 *   window        each write touches a shared window that is mapped once and kept */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 48 << 20
};

static bool asked(const char *mischief)
{
    const char *wanted = getenv("MEDDLE");
    return wanted != NULL && strcmp(wanted, mischief) == 0;
}

static void flip(void *buffer)
{
    const char *byte = getenv("MEDDLE_BYTE");
    int rank, ranks;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (byte != NULL && rank == ranks - 1)
        ((unsigned char *)buffer)[strtol(byte, NULL, 10)] ^= 0x10;
}

static void touch_window(void)
{
    static void *window;

    if (window == NULL) {
        int fd = memfd_create("meddle", 0);
        if (fd >= 0 && ftruncate(fd, WINDOW_BYTES) == 0)
            window = mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (window == NULL || window == MAP_FAILED || close(fd) != 0) {
            perror("shared window");
            abort();
        }
    }
    memset(window, 1, WINDOW_BYTES);
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void *buffer, int count,
                          MPI_Datatype type, MPI_Status *status)
{
    static int calls;
    __typeof__(&MPI_File_write_at_all) next = dlsym(RTLD_NEXT, __func__);

    if (asked("drop") && calls++ > 0)
        return MPI_SUCCESS;
    if (asked("write"))
        flip((void *)buffer);
    if (asked("place"))
        fprintf(stderr, "buffer at %d\n", (int)((uintptr_t)buffer % 4096));
    if (asked("window"))
        touch_window();
    return next(file, offset, buffer, count, type, status);
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset offset, void *buffer, int count,
                         MPI_Datatype type, MPI_Status *status)
{
    __typeof__(&MPI_File_read_at_all) next = dlsym(RTLD_NEXT, __func__);
    int code = next(file, offset, buffer, count, type, status);

    if (asked("read"))
        flip(buffer);
    return code;
}
