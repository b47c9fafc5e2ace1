#include "striping.h"
#include "lustre_layout.h"
#include "new_file.h"

#include <errno.h>
#include <fcntl.h>

static const struct file_system {
    struct ofs_striping (*read)(int fd);
    int (*create)(struct ofs_new_file *file);
    int64_t most_stripe_bytes;
    bool powers_of_two;
    int most_stripes;
    int most_first_server; /* -1 if it cannot be chosen */
} file_systems[] = {
    [OFS_STRIPING_LUSTRE] = {ofs_lustre_read, ofs_lustre_create, UINT32_MAX, false, 2000, 0xffdf},
    /* CephFS accepts more of both. But by default its servers refuse a write above 90 MiB and an
     * object above 128 MiB, and deleting a file visits every stripe. */
    [OFS_STRIPING_CEPH] = {ofs_ceph_read, ofs_ceph_create, 64 << 20, false, 2000, -1},
    [OFS_STRIPING_BEEGFS] = {ofs_beegfs_read, ofs_beegfs_create, UINT32_MAX, true, UINT16_MAX, -1},
};

struct ofs_striping ofs_striping_read(enum ofs_striping_kind kind, int fd)
{
    const struct ofs_striping unknown = {0};
    struct ofs_striping striping =
        kind == OFS_STRIPING_NONE ? unknown : file_systems[kind].read(fd);

    for (int i = 0; i < striping.count; i++) {
        int64_t bytes = striping.components[i].stripe_bytes;
        if (bytes <= 0 || bytes % OFS_STRIPE_GRAIN)
            return unknown;
    }
    return striping;
}

static bool can_use(const struct file_system *system, int64_t stripe_bytes)
{
    return stripe_bytes <= system->most_stripe_bytes && stripe_bytes % OFS_STRIPE_GRAIN == 0 &&
           !(system->powers_of_two && (stripe_bytes & (stripe_bytes - 1)));
}

static int usable_count(const struct file_system *system, int stripes)
{
    return stripes < 0 ? 0 : stripes < system->most_stripes ? stripes : system->most_stripes;
}

/* A server refuses a whole layout for one bad value, so such values are left out here. */
static void take_wish(struct ofs_new_file *file, const struct file_system *system,
                      struct ofs_striping_wish wish)
{
    file->wish.stripes = usable_count(system, wish.stripes);
    if (wish.stripe_bytes > 0 && can_use(system, wish.stripe_bytes))
        file->wish.stripe_bytes = wish.stripe_bytes;
    else if (wish.stripe_bytes > 0)
        ofs_new_file_refuse(file, EINVAL);
    if (wish.first_server > system->most_first_server)
        ofs_new_file_refuse(file, system->most_first_server < 0 ? EOPNOTSUPP : EINVAL);
    else if (wish.first_server >= 0)
        file->wish.first_server = wish.first_server;
    if (system != &file_systems[OFS_STRIPING_LUSTRE])
        return;
    file->wish.overstriping = wish.overstriping;
    if (wish.suggested_stripes > 1)
        file->wish.suggested_stripes = usable_count(system, wish.suggested_stripes);
}

int ofs_striping_create(enum ofs_striping_kind kind, int directory, const char *name, int flags,
                        mode_t mode, struct ofs_striping_wish wish, int *refusal)
{
    struct ofs_new_file file = {.directory = directory,
                                .name = name,
                                .flags = (flags | O_CLOEXEC) & ~(O_CREAT | O_EXCL),
                                .mode = mode,
                                .wish = {.first_server = -1}};

    if (kind != OFS_STRIPING_NONE)
        take_wish(&file, &file_systems[kind], wish);
    int fd = ofs_asks_for_layout(&file.wish) || file.wish.suggested_stripes
                 ? file_systems[kind].create(&file)
                 : ofs_new_file_open(&file, O_CREAT | O_EXCL);
    *refusal = fd < 0 ? 0 : file.refusal;
    return fd;
}
