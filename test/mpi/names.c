/* A file is its descriptor: after the open, no change to names or to rights above it matters. */
#define _GNU_SOURCE
#include "slots.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CREATE = MPI_MODE_RDWR | MPI_MODE_CREATE,
    TURNS = 20
};

static int outer = -1;
static char here[PATH_MAX];

/* Root is held to a file's mode only while it goes without its capabilities. */
static void obey_modes(bool obey)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    REQUIRE(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective = obey ? 0 : sets[0].permitted;
    REQUIRE(syscall(SYS_capset, &header, sets) == 0);
}

/* Rank 0 does it, between barriers. */
#define ONCE_FOR_ALL(call) (barrier(), REQUIRE(rank != 0 || (call) == 0), barrier())

/* Makes the current name a directory with `work` in it, and goes there. */
static void enter(void)
{
    ONCE_FOR_ALL(mkdir(posix_path, 0755));
    FORMAT(here, "%s/work", posix_path);
    ONCE_FOR_ALL(mkdir(here, 0755));
    outer = open(".", O_PATH);
    REQUIRE(outer >= 0 && chdir(here) == 0);
    barrier();
}

/* The directory must hold just the one file `left`, or none. */
static void leave(const char *left)
{
    obey_modes(false);
    ONCE_FOR_ALL(left ? unlink(left) : 0);
    REQUIRE(fchdir(outer) == 0 && close(outer) == 0);
    ONCE_FOR_ALL(rmdir(here));
}

static MPI_File open_data(int mode, const char *hints)
{
    return open_on(MPI_COMM_WORLD, "oceanfs:data", mode, hints);
}

static int make_decoy(const char *name)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, 0644);
    return fd < 0 ? -1 : close(fd);
}

static off_t size_of(const char *name)
{
    struct stat facts;
    return stat(name, &facts) == 0 ? facts.st_size : -1;
}

static void write_turns(MPI_File fh)
{
    for (int turn = 0; turn < TURNS; turn++)
        CHECK(MPI_File_write_shared(fh, &turn, 1, MPI_INT, MPI_STATUS_IGNORE));
}

static void closed_parent(void)
{
    enter();
    ONCE_FOR_ALL(chmod("..", 0));
    obey_modes(true);
    MPI_File fh = open_data(CREATE | MPI_MODE_DELETE_ON_CLOSE, "romio_no_indep_rw=true;cb_nodes=1");
    write_turns(fh);
    CHECK(MPI_File_close(&fh));
    obey_modes(false);
    ONCE_FOR_ALL(chmod("..", 0755));
    leave(NULL);
}

static void directory_is_renamed(void)
{
    enter();
    MPI_File fh = open_data(CREATE | MPI_MODE_DELETE_ON_CLOSE, "romio_no_indep_rw=true;cb_nodes=1");
    REQUIRE(chdir("..") == 0);
    ONCE_FOR_ALL(rename("work", "moved"));
    write_turns(fh);
    CHECK(MPI_File_close(&fh));
    ONCE_FOR_ALL(rename("moved", "work"));
    leave(NULL);
}

static void deferred_open_finds_its_file(void)
{
    enter();
    MPI_File fh = open_data(CREATE, "romio_no_indep_rw=true;cb_nodes=1");
    ONCE_FOR_ALL(rename("data", "moved") || make_decoy("data"));
    write_turns(fh);
    CHECK(MPI_File_close(&fh));
    if (rank == 0) {
        EXPECT(size_of("data"), 0);
        EXPECT(size_of("moved"), INTS(TURNS * ranks));
    }
    ONCE_FOR_ALL(unlink("moved"));
    leave("data");
}

static void only_its_own_file_is_deleted(void)
{
    for (int renamed = 0; renamed < 2; renamed++) {
        next_file();
        enter();
        MPI_File fh = open_data(CREATE | MPI_MODE_DELETE_ON_CLOSE, "");
        ONCE_FOR_ALL((renamed ? rename("data", "moved") : unlink("data")) || make_decoy("data"));
        CHECK(MPI_File_close(&fh));
        leave("data");
    }
}

static MPI_File read_through_shared_pointer(void)
{
    int value = 0;
    long long sum = 0;
    MPI_Offset position = -1;
    MPI_File fh = open_data(MPI_MODE_RDONLY, "");
    CHECK(MPI_File_read_ordered(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(value, rank);
    for (int turn = 0; turn < TURNS; turn++, sum += (long long)value * value)
        CHECK(MPI_File_read_shared(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    sum = over_ranks(MPI_SUM, sum);
    for (value = ranks; value < (TURNS + 1) * ranks; value++)
        sum -= (long long)value * value;
    EXPECT(sum, 0);
    CHECK(MPI_File_get_position_shared(fh, &position));
    EXPECT(position, INTS((TURNS + 1) * ranks));
    return fh;
}

static void shared_pointer_needs_no_file(void)
{
    enter();
    MPI_File fh = open_data(CREATE, "");
    for (int value = 0; rank == 0 && value < (TURNS + 1) * ranks; value++)
        CHECK(MPI_File_write(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_close(&fh));
    ONCE_FOR_ALL(chmod(".", 0555));
    obey_modes(true);
    if (over_ranks(MPI_MAX, rank == 0 && make_decoy("decoy") == 0)) {
        skip_case("this file system lets root write in any directory");
        ONCE_FOR_ALL(unlink("decoy"));
        leave("data");
        return;
    }

    /* The second open gets the window of the first, and the third needs its own. */
    fh = read_through_shared_pointer();
    CHECK(MPI_File_close(&fh));
    MPI_File second = read_through_shared_pointer();
    fh = read_through_shared_pointer();
    CHECK(MPI_File_close(&second));
    /* MPI_Finalize must not fail over it. A leak checker finds it here. */
    static volatile MPI_File last_opened;
    last_opened = fh;
    if (!setting("TEST_LEAVE_OPEN", 0) && last_opened != MPI_FILE_NULL)
        CHECK(MPI_File_close(&fh));
    obey_modes(false);
    ONCE_FOR_ALL(chmod(".", 0755));
    leave("data");
}

/* On one node the pointer lies in memory that a new buffer size replaces. */
static void shared_pointer_outlives_hints(void)
{
    MPI_Offset position = -1;
    MPI_Info info = make_info("oceanfs_window_size=8K");
    MPI_File fh = open_file(CREATE, "");
    write_turns(fh);
    CHECK(MPI_File_set_info(fh, info));
    CHECK(MPI_Info_free(&info));
    CHECK(MPI_File_get_position_shared(fh, &position));
    EXPECT(position, INTS(TURNS * ranks));
    CHECK(MPI_File_close(&fh));
}

/* Whatever open(2) takes, with the driver chosen by a variable or by the prefix. */
static void names_mean_themselves(void)
{
    char longest[NAME_MAX + 1] = "", prefixed[PATH_MAX];
    const char *const names[] = {"out_06:30:00.nc", "run:7/out", "c:x",         ":",    "u:x",
                                 "oce:x",           "./ufs:x",   "./oceanfs:x", "%s%n", " a b ",
                                 "new\nline",       "-",         "\xff\xfe",    longest};

    memset(longest, ':', NAME_MAX);
    enter();
    ONCE_FOR_ALL(mkdir("run:7", 0755));
    for (int i = 0; i < 2 * LENGTH(names); i++) {
        const char *name = names[i / 2];
        FORMAT(prefixed, "%s%s", i % 2 ? "oceanfs:" : "", name);
        REQUIRE((i % 2 ? unsetenv("ROMIO_FSTYPE_FORCE")
                       : setenv("ROMIO_FSTYPE_FORCE", "oceanfs:", 1)) == 0);
        MPI_File fh = open_on(MPI_COMM_WORLD, prefixed, CREATE, "");
        write_turns(fh);
        CHECK(MPI_File_close(&fh));
        if (rank == 0) {
            EXPECT(size_of(name), INTS(TURNS * ranks));
            CHECK(MPI_File_delete(prefixed, MPI_INFO_NULL));
        }
    }
    ONCE_FOR_ALL(rmdir("run:7"));
    leave(NULL);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(names_mean_themselves, ONCE, 1),         CASE(closed_parent, ONCE, 1),
        CASE(directory_is_renamed, ONCE, 1),          CASE(deferred_open_finds_its_file, ONCE, 1),
        CASE(only_its_own_file_is_deleted, ONCE, 1),  CASE(shared_pointer_needs_no_file, ONCE, 1),
        CASE(shared_pointer_outlives_hints, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
