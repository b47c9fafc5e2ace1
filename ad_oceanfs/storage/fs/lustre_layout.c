#include "lustre_layout.h"
#include "lustre_client.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    V1_BYTES = offsetof(struct ofs_lov, pool),
    /* Counts from here up mean all servers, once or several times over. */
    ALL_STRIPES = 0xffe0,
    /* An entry with this flag is room for the component before it to grow into. */
    EXTENSION = 0x40
};

/* Lustre's lov_comp_md_v1. The entries follow it. */
struct composite {
    uint32_t magic, bytes, generation;
    uint16_t flags, entries;
    char unused[16];
};

/* Lustre's lov_comp_md_entry_v1. `offset` and `bytes` locate a plain layout in the attribute. */
struct entry {
    uint32_t id, flags;
    uint64_t start, end;
    uint32_t offset, bytes;
    char unused[16];
};

_Static_assert(V1_BYTES == 32, "version 1 has 32 bytes");
_Static_assert(sizeof(struct composite) == 32, "the head of a composite layout has 32 bytes");
_Static_assert(sizeof(struct entry) == 48, "an entry has 48 bytes");

/* The list of objects that may follow is not needed. */
static bool decode_plain(const char *blob, size_t bytes, struct ofs_lov *lov)
{
    *lov = (struct ofs_lov){0};
    if (bytes < V1_BYTES)
        return false;
    memcpy(lov, blob, V1_BYTES);
    if (lov->magic == OFS_LOV_MAGIC_V1)
        return true;
    if ((lov->magic != OFS_LOV_MAGIC_V3 && lov->magic != OFS_LOV_MAGIC_SPECIFIC) ||
        bytes < sizeof *lov)
        return false;
    memcpy(lov->pool, blob + V1_BYTES, sizeof lov->pool - 1);
    return true;
}

static int stripes_of(const struct ofs_lov *lov)
{
    if (lov->pattern & OFS_LOV_ON_MDT)
        return 1;
    return lov->stripes < ALL_STRIPES ? lov->stripes : 0;
}

/* Most of a large file lies in the last components, so the first makes room. */
static void append(struct ofs_striping *striping, const struct ofs_lov *lov, int64_t end)
{
    struct ofs_component *components = striping->components;

    if (striping->count == OFS_MOST_COMPONENTS)
        memmove(components, components + 1, (size_t)--striping->count * sizeof *components);
    components[striping->count++] = (struct ofs_component){end, lov->stripe_bytes, stripes_of(lov)};
}

struct walk {
    struct ofs_lustre_layout *layout;
    struct ofs_lov current; /* of the latest entry that is no extension */
    bool appended;          /* not while it is empty, as one that extends itself is at first */
    int64_t end;
};

static bool take_entry(struct walk *walk, const struct entry *entry, const char *blob, size_t bytes)
{
    struct ofs_striping *striping = &walk->layout->striping;

    if (entry->start != (uint64_t)walk->end || entry->end < entry->start || entry->offset > bytes ||
        entry->bytes > bytes - entry->offset)
        return false;
    if (!(entry->flags & EXTENSION)) {
        walk->appended = false;
        if (!decode_plain(blob + entry->offset, entry->bytes, &walk->current))
            return false;
    }
    if (entry->end == entry->start)
        return true;
    walk->end = entry->end < INT64_MAX ? (int64_t)entry->end : INT64_MAX;
    if (walk->appended)
        striping->components[striping->count - 1].end = walk->end;
    else
        append(striping, &walk->current, walk->end);
    walk->appended = true;
    walk->layout->last = walk->current;
    return walk->current.magic != 0; /* an extension must have something to extend */
}

static bool decode_composite(const char *blob, size_t bytes, struct ofs_lustre_layout *layout)
{
    struct walk walk = {.layout = layout};
    struct composite head;
    struct entry entry;

    if (bytes < sizeof head)
        return false;
    memcpy(&head, blob, sizeof head);
    if (head.magic != OFS_LOV_MAGIC_COMPOSITE || head.bytes > bytes ||
        head.bytes < sizeof head + head.entries * sizeof entry)
        return false;
    for (size_t i = 0; i < head.entries && walk.end < INT64_MAX; i++) {
        memcpy(&entry, blob + sizeof head + i * sizeof entry, sizeof entry);
        if (entry.start == 0 && walk.end > 0)
            break; /* the second mirror */
        if (!take_entry(&walk, &entry, blob, head.bytes))
            return false;
    }
    if (layout->striping.count == 0)
        return false;
    layout->striping.components[layout->striping.count - 1].end = INT64_MAX;
    layout->composite = true;
    return true;
}

static bool decode(const char *blob, size_t bytes, struct ofs_lustre_layout *layout)
{
    *layout = (struct ofs_lustre_layout){0};
    if (!decode_plain(blob, bytes, &layout->last))
        return decode_composite(blob, bytes, layout);
    append(&layout->striping, &layout->last, INT64_MAX);
    return true;
}

int ofs_lustre_get_layout(int fd, const char *path, struct ofs_lustre_layout *layout)
{
    char *blob = malloc(OFS_LOV_MOST_BYTES);

    if (!blob)
        return ENOMEM;
    ssize_t bytes =
        TEMP_FAILURE_RETRY(path ? getxattr(path, "lustre.lov", blob, OFS_LOV_MOST_BYTES)
                                : fgetxattr(fd, "lustre.lov", blob, OFS_LOV_MOST_BYTES));
    int number = bytes < 0 ? errno : decode(blob, (size_t)bytes, layout) ? 0 : EPROTO;
    free(blob);
    return number;
}

struct ofs_striping ofs_lustre_read(int fd)
{
    struct ofs_lustre_layout layout = {0};

    if (ofs_lustre_get_layout(fd, NULL, &layout) != 0)
        return (struct ofs_striping){0};
    layout.striping.locks_ahead = ofs_lustre_lock_as_usual(fd);
    layout.striping.direct_bytes = ofs_lustre_direct_bytes(fd);
    return layout.striping;
}
