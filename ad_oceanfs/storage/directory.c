#include "directory.h"
#include "fs/table.h"
#include "path.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

struct held_directory {
    int fd, users;
    struct ofs_directory_facts identity;
    struct held_directory *next;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct held_directory *held;
static struct ofs_directory_facts last;

/* It takes no request. The device's number alone would not do, since it may pass to another mount.
 */
static bool identify(const char *directory, struct ofs_directory_facts *facts)
{
    struct statx status;

    if (statx(AT_FDCWD, directory, AT_STATX_DONT_SYNC, STATX_INO, &status) != 0)
        return false;
    facts->device = makedev(status.stx_dev_major, status.stx_dev_minor);
    facts->inode = status.stx_ino;
    return true;
}

static bool are_same(const struct ofs_directory_facts *a, const struct ofs_directory_facts *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static struct held_directory *hold_new(const char *directory, struct ofs_directory_facts identity)
{
    struct held_directory *entry = malloc(sizeof *entry);
    int fd =
        entry ? (int)TEMP_FAILURE_RETRY(open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC)) : -1;

    if (fd < 0) {
        free(entry);
        return NULL;
    }
    *entry = (struct held_directory){fd, 0, identity, held};
    return held = entry;
}

int ofs_directory_hold(const char *path)
{
    char directory[PATH_MAX + 1];
    struct ofs_directory_facts identity = {0};

    if (!identify(ofs_directory_of(path, directory), &identity))
        return -1;
    pthread_mutex_lock(&mutex);
    struct held_directory *entry = held;
    while (entry && !are_same(&entry->identity, &identity))
        entry = entry->next;
    if (entry || (entry = hold_new(directory, identity)))
        entry->users++;
    pthread_mutex_unlock(&mutex);
    return entry ? entry->fd : -1;
}

void ofs_directory_release(int directory)
{
    if (directory < 0)
        return;
    pthread_mutex_lock(&mutex);
    struct held_directory **link = &held;
    while ((*link)->fd != directory)
        link = &(*link)->next;
    struct held_directory *entry = *link;
    if (--entry->users == 0) {
        *link = entry->next;
        close(entry->fd);
        free(entry);
    }
    pthread_mutex_unlock(&mutex);
}

bool ofs_directory_is_writable(int directory)
{
    return faccessat(directory, ".", W_OK, AT_EACCESS) == 0;
}

struct ofs_directory_facts ofs_directory_facts(const char *path)
{
    char directory[PATH_MAX + 1];
    struct ofs_directory_facts facts = {0};
    struct statfs status;

    if (!identify(ofs_directory_of(path, directory), &facts))
        return facts;
    pthread_mutex_lock(&mutex);
    if (are_same(&last, &facts))
        facts = last;
    pthread_mutex_unlock(&mutex);
    if (!facts.statfs_type && TEMP_FAILURE_RETRY(statfs(directory, &status)) == 0) {
        facts.statfs_type = status.f_type;
        ofs_directory_remember(facts);
    }
    return facts;
}

void ofs_directory_remember(struct ofs_directory_facts facts)
{
    /* A local file system answers at once, and soon gives an inode to another directory. */
    if (ofs_filesystem(0, facts.statfs_type)->caching == OFS_LOCAL)
        return;
    pthread_mutex_lock(&mutex);
    last = facts;
    pthread_mutex_unlock(&mutex);
}
