#include "memo.h"
#include "contents.h"

#include <stdlib.h>

struct ofs_memo_entry {
    bool used;
    MPI_Datatype type;
    struct ofs_decoded decoded;
};

/* The type's entry, or the free one where it belongs. */
static struct ofs_memo_entry *entry_of(const struct ofs_memo *memo, MPI_Datatype type)
{
    size_t i = (size_t)((uint64_t)(uintptr_t)type * UINT64_C(0x9e3779b97f4a7c15) >> 32);

    while (memo->entries[i &= memo->room - 1].used && memo->entries[i].type != type)
        i++;
    return &memo->entries[i];
}

const struct ofs_decoded *ofs_memo_find(const struct ofs_memo *memo, MPI_Datatype type)
{
    const struct ofs_memo_entry *entry = memo->room ? entry_of(memo, type) : NULL;

    return entry && entry->used ? &entry->decoded : NULL;
}

static bool grow(struct ofs_memo *memo)
{
    struct ofs_memo grown = {.count = memo->count, .room = memo->room ? 2 * memo->room : 8};

    if (!(grown.entries = calloc(grown.room, sizeof *grown.entries)))
        return false;
    for (size_t i = 0; i < memo->room; i++)
        if (memo->entries[i].used)
            *entry_of(&grown, memo->entries[i].type) = memo->entries[i];
    free(memo->entries);
    *memo = grown;
    return true;
}

void ofs_memo_add(struct ofs_memo *memo, MPI_Datatype *type, struct ofs_decoded decoded)
{
    if (2 * (memo->count + 1) > memo->room && !grow(memo))
        return;
    *entry_of(memo, *type) = (struct ofs_memo_entry){true, *type, decoded};
    memo->count++;
    *type = MPI_DATATYPE_NULL;
}

void ofs_memo_free(struct ofs_memo *memo)
{
    for (size_t i = 0; i < memo->room; i++)
        if (memo->entries[i].used)
            ofs_type_drop(&memo->entries[i].type);
    free(memo->entries);
}
