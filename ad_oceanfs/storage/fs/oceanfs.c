#include "oceanfs.h"
#include "../../util/arith.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct group_request {
    int32_t fd;
    uint64_t id;
};

/* The data, the lengths and the offsets follow, in that order and without padding. */
struct view_request {
    int64_t first_offset;
    uint32_t data_bytes; /* asked for, then read */
    uint32_t table_bytes;
    uint32_t count;
    void *lengths;
    void *offsets;
};

_Static_assert(sizeof(struct group_request) == 16, "the client expects 16 bytes");
_Static_assert(sizeof(struct view_request) == 40, "the client expects 40 bytes");

#define VIEW_READ _IOWR('S', 101, struct view_request)
#define GET_GROUP _IOWR('S', 103, struct group_request)
#define SET_GROUP _IOWR('S', 111, struct group_request)

/* The data stays under 1 MiB and the whole request under 4 MiB. */
enum {
    MOST_DATA = OFS_MIB - 4096,
    MOST_RANGES = 128 * 1024,
    ENTRY_BYTES = sizeof(uint32_t) + sizeof(int64_t),
};

static ofs_error group_call(int fd, unsigned long command, uint64_t *id)
{
    struct group_request request;

    memset(&request, 0, sizeof request); /* the padding too */
    request.fd = fd;
    request.id = *id;
    if (TEMP_FAILURE_RETRY(ioctl(fd, command, &request)) != 0)
        return ofs_fail_errno(OFS_E_GROUP, errno);
    *id = request.id;
    return OFS_OK;
}

ofs_error ofs_client_start_group(int fd, uint64_t *group)
{
    ofs_error error = group_call(fd, GET_GROUP, group);

    return error || *group ? error : ofs_fail_errno(OFS_E_GROUP, ENODATA);
}

ofs_error ofs_client_join_group(int fd, uint64_t group)
{
    return group_call(fd, SET_GROUP, &group);
}

bool ofs_view_read_init(struct ofs_view_read *list)
{
    *list = (struct ofs_view_read){
        .block =
            malloc(sizeof(struct view_request) + MOST_DATA + (size_t)MOST_RANGES * ENTRY_BYTES),
        .lengths = malloc(MOST_RANGES * sizeof *list->lengths),
        .offsets = malloc(MOST_RANGES * sizeof *list->offsets),
    };
    if (!list->block || !list->lengths || !list->offsets) {
        ofs_view_read_free(list);
        return false;
    }
    list->data = list->block + sizeof(struct view_request);
    return true;
}

void ofs_view_read_free(struct ofs_view_read *list)
{
    free(list->block);
    free(list->lengths);
    free(list->offsets);
}

int64_t ofs_view_read_add(struct ofs_view_read *list, int64_t offset, int64_t bytes)
{
    bytes = list->count < MOST_RANGES ? ofs_min(bytes, MOST_DATA - list->bytes) : 0;
    if (bytes > 0) {
        list->offsets[list->count] = offset;
        list->lengths[list->count++] = (uint32_t)bytes;
        list->bytes += (uint32_t)bytes;
    }
    return bytes;
}

int64_t ofs_client_view_read(int fd, struct ofs_view_read *list, struct ofs_stats *stats)
{
    struct view_request *request = (void *)list->block;
    uint32_t count = list->count, bytes = list->bytes;
    char *lengths = list->data + bytes;
    char *offsets = lengths + count * sizeof *list->lengths;

    list->count = list->bytes = 0;
    memset(request, 0, sizeof *request);
    request->first_offset = list->offsets[0];
    request->data_bytes = bytes;
    request->table_bytes = count * ENTRY_BYTES;
    request->count = count;
    request->lengths = memcpy(lengths, list->lengths, count * sizeof *list->lengths);
    request->offsets = memcpy(offsets, list->offsets, count * sizeof *list->offsets);

    enum ofs_phase outer = ofs_enter(stats, OFS_T_READ);
    bool done = TEMP_FAILURE_RETRY(ioctl(fd, VIEW_READ, request)) == 0;
    ofs_enter(stats, outer);
    stats->counts[OFS_N_VIEW_READS] += done;
    return done && request->data_bytes <= bytes ? (int64_t)request->data_bytes : -1;
}
