/* The descriptors of directories that a process's files share. */
#define _GNU_SOURCE
#include "storage/path.h"
#include "storage/directory.h"
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    DIRECTORIES = 3,
    THREADS = 4,
    TURNS = 500
};

static char directories[DIRECTORIES][PATH_BYTES];

static int hold(int directory, const char *name)
{
    char path[2 * PATH_BYTES];

    snprintf(path, sizeof path, "%s/%s", directories[directory], name);
    return ofs_directory_hold(path);
}

static bool refers_to(int fd, int directory)
{
    return ofs_path_leads_to(AT_FDCWD, directories[directory], fd);
}

static void in_new_directories(void (*trial)(void))
{
    int before = open_descriptors();

    for (int i = 0; i < DIRECTORIES; i++)
        EXPECT(make_directory(directories[i]), true);
    trial();
    for (int i = 0; i < DIRECTORIES; i++)
        EXPECT(rmdir(directories[i]), 0);
    EXPECT(open_descriptors(), before);
}

static void share(void)
{
    int first = hold(0, "a"), second = hold(0, "./b"), other = hold(1, "a");

    EXPECT(second, first);
    EXPECT(refers_to(other, 1), true);
    EXPECT(hold(0, "missing/a"), -1);
    EXPECT(errno, ENOENT);
    ofs_directory_release(-1);
    ofs_directory_release(first);
    EXPECT(refers_to(second, 0), true);
    ofs_directory_release(second);
    ofs_directory_release(other);
}

struct user {
    pthread_t thread;
    int start, right;
};

static void *use_directories(void *state)
{
    struct user *user = state;

    for (int turn = 0; turn < TURNS; turn++) {
        int directory = (user->start + turn) % DIRECTORIES;
        int first = hold(directory, "a"), second = hold(directory, "b");
        ofs_directory_release(first);
        user->right += first == second && refers_to(second, directory);
        ofs_directory_release(second);
    }
    return NULL;
}

static void share_among_threads(void)
{
    struct user users[THREADS];
    int started = 0, right = 0;

    for (; started < THREADS; started++) {
        users[started] = (struct user){.start = started};
        if (pthread_create(&users[started].thread, NULL, use_directories, &users[started]) != 0)
            break;
    }
    for (int i = 0; i < started; i++) {
        pthread_join(users[i].thread, NULL);
        right += users[i].right;
    }
    EXPECT(right, THREADS * TURNS);
}

static void one_thread(void)
{
    in_new_directories(share);
}

static void several_threads(void)
{
    in_new_directories(share_among_threads);
}

CU_TestInfo path_tests[] = {
    {"a directory has one descriptor, until its last user goes", one_thread},
    {"threads hold and release the same directories", several_threads},
    CU_TEST_INFO_NULL,
};
