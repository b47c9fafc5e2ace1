#include "hints.h"
#include "../util/arith.h"
#include "config_list.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PREFIX "oceanfs_"

/* A hint is a choice among words, a number in a range, or else text. */
struct ofs_hint_kind {
    const char *accepts;
    const char *words[3]; /* by value */
    int64_t least, most;
    bool automatic; /* 0 or "automatic" leaves a number to the driver */
    int radix;      /* of a number that may be 0, and so is kept plus 1 */
};

static const struct ofs_hint_kind toggle = {"automatic, enable or disable",
                                            .words = {"disable", "enable", "automatic"}};
static const struct ofs_hint_kind truth = {"true or false", .words = {"false", "true"}};
static const struct ofs_hint_kind form = {"none, text or json", .words = {"none", "text", "json"}};
static const struct ofs_hint_kind count = {"a count from 1, or automatic", .least = 1,
                                           .most = INT32_MAX, .automatic = true};
static const struct ofs_hint_kind block = {"a size from 1 to 1G, or automatic", .least = 1,
                                           .most = 1024 * OFS_MIB, .automatic = true};
static const struct ofs_hint_kind one_buffer = {"a size from 64 to 256M, or automatic", .least = 64,
                                                .most = 256 * OFS_MIB, .automatic = true};
static const struct ofs_hint_kind buffer = {"a size from 64 to 1T", .least = 64,
                                            .most = OFS_MIB * OFS_MIB};
static const struct ofs_hint_kind sieve = {"a size from 1 to 1T", .least = 1,
                                           .most = OFS_MIB * OFS_MIB};
static const struct ofs_hint_kind stripes = {"a count from 1, -1 for all, or automatic", .least = 1,
                                             .most = INT32_MAX, .automatic = true};
static const struct ofs_hint_kind server = {"a server's number from 0, or automatic",
                                            .most = INT32_MAX, .radix = 10};
static const struct ofs_hint_kind mode = {"an octal mode such as 0640, or automatic", .most = 07777,
                                          .radix = 8};
static const struct ofs_hint_kind ratio = {"a count from 1 to 1024", .least = 1, .most = 1024};
static const struct ofs_hint_kind per_server = {"a count from 0 to 32", .most = 32};
static const struct ofs_hint_kind lock_mode = {"0, 1, 2 or automatic", .most = 2, .radix = 10};
static const struct ofs_hint_kind depth = {"a count from 1 to 256, or automatic", .least = 1,
                                           .most = 256, .automatic = true};
static const struct ofs_hint_kind memory = {"a size from 1M to 1T", .least = OFS_MIB,
                                            .most = OFS_MIB * OFS_MIB};
static const struct ofs_hint_kind budget = {"disable, enable, or a size from 64 to 1T", .least = 64,
                                            .most = OFS_MIB * OFS_MIB};
static const struct ofs_hint_kind hosts = {.accepts = "a list such as host1:2,*:1"};
static const struct ofs_hint_kind system_name = {
    .accepts = "automatic, local, coherent, unknown, or a name such as NFS or Lustre"};
static const struct ofs_hint_kind path = {.accepts = "a path of up to 1023 bytes"};

const struct ofs_hint_row ofs_hint_table[OFS_HINT_COUNT] = {
    [OFS_CB_NODES] = {"cb_nodes", &count, "automatic", true,
                      "Aggregators in all. Automatic is one a node, up to what the storage can "
                      "feed, or up to 8 in a job on one node."},
    [OFS_CB_CONFIG_LIST] = {"cb_config_list", &hosts, "", true,
                            "The most aggregators on each host."},
    [OFS_CB_BUFFER_SIZE] =
        {"cb_buffer_size", &buffer, "16M", false,
         "The upper bound of one collective buffer, and of what an aggregator handles in a round. "
         "The default grows to a larger oceanfs_window_size."},
    [OFS_STRIPING_UNIT] = {"striping_unit", &block, "automatic", false,
                           "The stripe size of a new file, and the block that even file domains "
                           "are aligned to. Automatic is 4M on OceanFS, elsewhere the stripe size "
                           "or st_blksize multiplied up to 1M."},
    [OFS_STRIPING_FACTOR] = {"striping_factor", &stripes, "automatic", true,
                             "The stripe count of a new file. It reads back as the file's own, or "
                             "0 if that is unknown."},
    [OFS_START_IODEVICE] =
        {"start_iodevice", &server, "automatic", true,
         "The first server of a new file, on Lustre. Also called romio_lustre_start_iodevice."},
    [OFS_FILE_PERM] = {"file_perm", &mode, "automatic", true,
                       "The mode of a new file, less the umask."},
    [OFS_OVERSTRIPING] = {"overstriping_ratio", &per_server, "1", true,
                          "Above 1, a server may hold several stripes of a new file on Lustre: so "
                          "many, unless striping_factor gives the count."},
    [OFS_CO_RATIO] = {"romio_lustre_co_ratio", &ratio, "1", true,
                      "Multiplies the automatic number of aggregators: so many for each stripe, "
                      "where stripes bound it. Also called cray_cb_nodes_multiplier."},
    [OFS_LOCK_MODE] = {"cray_cb_write_lock_mode", &lock_mode, "automatic", true,
                       "With 0, writers on Lustre take only ordinary locks. Otherwise they lock "
                       "ahead where several share a stripe."},
    [OFS_CB_READ] = {"romio_cb_read", &toggle, "automatic", false, "Aggregate collective reads."},
    [OFS_CB_WRITE] = {"romio_cb_write", &toggle, "automatic", false,
                      "Aggregate collective writes."},
    [OFS_DS_READ] = {"romio_ds_read", &toggle, "automatic", false,
                     "Read across holes in a rank's own reads."},
    [OFS_DS_WRITE] =
        {"romio_ds_write", &toggle, "automatic", false,
         "Write across holes by read-modify-write, which can undo what another handle or program "
         "writes there. Automatic does so only under MPI_MODE_UNIQUE_OPEN."},
    [OFS_MAPPED_WRITES] =
        {PREFIX "mapped_writes", &toggle, "automatic", false,
         "Write pieces with holes between them through a shared mapping. Automatic does so where "
         "mappings are known to be coherent. Elsewhere it can lose data."},
    [OFS_IND_RD_BUFFER_SIZE] = {"ind_rd_buffer_size", &sieve, "4M", false,
                                "The most that one request of a rank's own reads buffers."},
    /* A mapping that holds only part of a large folio faults all of it in for each page. */
    [OFS_IND_WR_BUFFER_SIZE] = {"ind_wr_buffer_size", &sieve, "4M", false,
                                "The most that one request of a rank's own writes buffers."},
    [OFS_NO_INDEP_RW] = {"romio_no_indep_rw", &truth, "false", true,
                         "Aggregate always, and let other ranks open the file only if they must."},
    [OFS_DIRECT_READ] = {"direct_read", &truth, "false", true,
                         "Read whole pages past the client's cache."},
    [OFS_DIRECT_WRITE] = {"direct_write", &truth, "false", true,
                          "Write whole pages past the client's cache."},
    [OFS_DIRECT_IO] = {"direct_io", &truth, "false", true, "Both of those."},
    [OFS_WINDOW_SIZE] = {PREFIX "window_size", &one_buffer, "automatic", false,
                         "The size of one collective buffer, and so of a request, within "
                         "cb_buffer_size. Automatic is whole blocks, from 1M to 16M."},
    [OFS_IO_DEPTH] = {PREFIX "io_depth", &depth, "automatic", false,
                      "Requests that a rank keeps in flight. Automatic is 1 on a local file "
                      "system, and elsewhere follows the storage."},
    [OFS_NODE_MEMORY] =
        {PREFIX "node_memory", &memory, "256M", false,
         "The most that a node takes for buffers, messages and threads, over all files."},
    [OFS_PREFETCH] = {PREFIX "prefetch", &toggle, "automatic", false,
                      "Read ahead into the client's own cache, where hosts' caches agree."},
    [OFS_READ_AHEAD_BYTES] =
        {PREFIX "read_ahead", &budget, "disable", true,
         "Memory of each rank for serving small reads from large requests. Enable is 64M."},
    [OFS_WRITE_BEHIND_BYTES] =
        {PREFIX "write_behind", &budget, "disable", true,
         "Memory of each rank for writes that return before they are stored. Enable is 64M."},
    [OFS_SYNC_ON_CLOSE] = {PREFIX "sync_on_close", &toggle, "automatic", false,
                           "Have MPI_File_close wait until the storage has the data. Automatic "
                           "does so on shared storage."},
    [OFS_FILE_SYSTEM] = {PREFIX "file_system", &system_name, "automatic", true,
                         "Treat the file as one on this file system, whatever statfs says. A wrong "
                         "value can lose data."},
    [OFS_GROUP_LOCK] = {PREFIX "group_lock", &toggle, "automatic", true,
                        "Share one OceanFS lock. Automatic does so on an OceanFS mount when the "
                        "file is write-only, or writable under romio_no_indep_rw."},
    [OFS_VIEW_READ] = {PREFIX "view_read", &toggle, "disable", false,
                       "Send strided reads to the OceanFS client as lists. Automatic does so on "
                       "an OceanFS mount. Also called view_io."},
    [OFS_REPORT] = {PREFIX "report", &form, "none", false, "Write a report at close."},
    [OFS_REPORT_FILE] = {PREFIX "report_file", &path, "", false,
                         "Append the report to this file, not to standard error."},
};

/* Other drivers' names for the same hints. */
static const struct {
    const char *key;
    enum ofs_hint hint;
} aliases[] = {{"view_io", OFS_VIEW_READ},
               {"romio_lustre_start_iodevice", OFS_START_IODEVICE},
               {"lustre_overstriping_ratio", OFS_OVERSTRIPING},
               {"cray_cb_nodes_multiplier", OFS_CO_RATIO}};

static int64_t parse_word(const struct ofs_hint_kind *kind, const char *text)
{
    for (int value = 0; value < 3 && kind->words[value]; value++)
        if (strcasecmp(text, kind->words[value]) == 0)
            return value;

    int value = ofs_parse_switch(text);
    return value == OFS_AUTOMATIC && kind != &toggle ? -1 : value;
}

static int64_t parse_from_zero(const struct ofs_hint_kind *kind, const char *text)
{
    char *end;
    long value = strtol(text, &end, kind->radix);

    if (ofs_parse_switch(text) == OFS_AUTOMATIC || strcmp(text, "-1") == 0)
        return 0;
    return end > text && !*end && value >= 0 && value <= kind->most ? value + 1 : -1;
}

static int64_t parse_number(const struct ofs_hint_kind *kind, const char *text)
{
    if (kind->radix)
        return parse_from_zero(kind, text);
    if (kind == &stripes && strcmp(text, "-1") == 0)
        return kind->most;
    if (kind == &budget && ofs_parse_switch(text) >= 0)
        return ofs_parse_switch(text) == OFS_ENABLE ? 64 * OFS_MIB : 0;

    int64_t value = ofs_parse_switch(text) == OFS_AUTOMATIC ? 0 : ofs_parse_size(text);

    if (value == 0 && kind->automatic)
        return 0;
    return value >= kind->least && value <= kind->most ? value : -1;
}

static int64_t parse_system_name(const char *text)
{
    for (int row = 1; ofs_filesystem_row(row); row++)
        if (strcasecmp(text, ofs_filesystem_row(row)->name) == 0)
            return row;
    return ofs_parse_switch(text) == OFS_AUTOMATIC ? 0 : -1;
}

void ofs_complain(struct ofs_complaints *complaints, int hint, const char *format, ...)
{
    va_list arguments;

    if (!complaints || complaints->count == OFS_MOST_COMPLAINTS)
        return;
    complaints->items[complaints->count].hint = hint;
    va_start(arguments, format);
    (void)vsnprintf(complaints->items[complaints->count++].text, sizeof complaints->items[0].text,
                    format, arguments);
    va_end(arguments);
}

const char *ofs_complaint(const struct ofs_complaints *complaints, int index,
                          const struct ofs_hints *in_force, char text[OFS_COMPLAINT_BYTES])
{
    int hint = complaints->items[index].hint;
    char number[24];

    if (hint < 0)
        return complaints->items[index].text;
    const char *value = ofs_hint_value(in_force, hint, number);
    (void)snprintf(text, OFS_COMPLAINT_BYTES, "%s; using %s=%.100s", complaints->items[index].text,
                   ofs_hint_table[hint].key, *value ? value : "\"\"");
    return text;
}

void ofs_hints_assign(struct ofs_hints *hints, enum ofs_hint hint, const char *name,
                      const char *value, enum ofs_origin origin, struct ofs_complaints *complaints)
{
    const struct ofs_hint_kind *kind = ofs_hint_table[hint].kind;
    char copy[OFS_TEXT_BYTES];
    size_t length = strnlen(value, sizeof copy - 1);
    int64_t number = 0;

    memcpy(copy, value, length);
    copy[length] = '\0';
    const char *text = ofs_trim(copy);
    if (value[length] || (kind == &hosts && ofs_config_list_quota(text, "", 1) < 0))
        number = -1;
    else if (kind->words[0])
        number = parse_word(kind, text);
    else if (kind == &system_name)
        number = parse_system_name(text);
    else if (kind->most)
        number = parse_number(kind, text);
    if (number < 0) {
        ofs_complain(complaints, hint, "%s=\"%.60s\" in %s is not %s", name, text,
                     ofs_origin_name(origin), kind->accepts);
        return;
    }
    /* Within a source the first setting holds, except that a program may change its mind. */
    if (origin < hints->origins[hint] ||
        (origin == hints->origins[hint] && origin != OFS_FROM_INFO && origin != OFS_FROM_DEFAULT))
        return;
    /* A program that hands back what it was told has not asked for it. */
    if (origin == OFS_FROM_INFO && kind == &one_buffer && number == hints->values[hint])
        return;
    hints->values[hint] = number;
    hints->origins[hint] = (uint8_t)origin;
    if (kind == &one_buffer)
        hints->asked_buffer_bytes = number;
    if (kind == &hosts || kind == &path)
        memcpy(kind == &hosts ? hints->config_list : hints->report_file, text, strlen(text) + 1);
}

void ofs_hints_init(struct ofs_hints *hints)
{
    memset(hints, 0, sizeof *hints);
    for (int hint = 0; hint < OFS_HINT_COUNT; hint++)
        ofs_hints_assign(hints, hint, "", ofs_hint_table[hint].initial, OFS_FROM_DEFAULT, NULL);
}

static const char *without_prefix(const char *key)
{
    key += strncasecmp(key, PREFIX, strlen(PREFIX)) == 0 ? strlen(PREFIX) : 0;
    return key + (strncasecmp(key, "romio_", 6) == 0 ? 6 : 0);
}

/* Whether at most `typos` letters added, dropped or changed turn one word into the other. */
static bool resembles(const char *a, const char *b, int typos)
{
    for (; *a && tolower((unsigned char)*a) == *b; a++)
        b++;
    if (!*a && !*b)
        return true;
    return typos > 0 &&
           ((*a && resembles(a + 1, b, typos - 1)) || (*b && resembles(a, b + 1, typos - 1)) ||
            (*a && *b && resembles(a + 1, b + 1, typos - 1)));
}

int ofs_hint_find(const char *key, int typos)
{
    key = without_prefix(key);
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcasecmp(key, without_prefix(aliases[i].key)) == 0)
            return (int)aliases[i].hint;
    for (int allowed = 0; allowed <= typos; allowed++)
        for (int hint = 0; hint < OFS_HINT_COUNT; hint++)
            if (resembles(key, without_prefix(ofs_hint_table[hint].key), allowed))
                return hint;
    return -1;
}

static int exactly(const char *key)
{
    for (int hint = 0; hint < OFS_HINT_COUNT; hint++)
        if (strcasecmp(key, ofs_hint_table[hint].key) == 0)
            return hint;
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcasecmp(key, aliases[i].key) == 0)
            return (int)aliases[i].hint;
    return -1;
}

bool ofs_hints_set(struct ofs_hints *hints, const char *key, const char *value,
                   enum ofs_origin origin, struct ofs_complaints *complaints)
{
    int hint = exactly(key);

    if (hint >= 0) {
        ofs_hints_assign(hints, hint, key, value, origin, complaints);
        return true;
    }
    /* Every key in OCEANFS_HINTS is meant for us, and so is a near miss in the file. */
    if (origin != OFS_FROM_GLOB && strncasecmp(key, PREFIX, strlen(PREFIX) - 1) != 0 &&
        (origin != OFS_FROM_FILE || ofs_hint_find(key, 2) < 0))
        return false;
    int meant = ofs_hint_find(key, 3);
    ofs_complain(complaints, meant, "%.60s in %s is not a hint and is ignored", key,
                 ofs_origin_name(origin));
    return true;
}

struct ofs_defaults ofs_defaults(const struct ofs_filesystem *filesystem,
                                 const struct ofs_striping *striping, int64_t st_blksize)
{
    /* The last component of a progressive layout holds most of a large file. */
    int64_t unit =
        striping->count ? striping->components[striping->count - 1].stripe_bytes : st_blksize;
    struct ofs_defaults defaults = {ofs_round_up(OFS_MIB, ofs_clamp(unit, 1, block.most)),
                                    filesystem->buffer_bytes, 4 * filesystem->buffer_bytes, 0};

    if (filesystem->block_bytes)
        defaults.block_bytes = filesystem->block_bytes;
    /* A block-cyclic domain has no stretch longer than a stripe, and only a direct write gains. */
    if (filesystem->cyclic && striping->count && !striping->direct_bytes)
        defaults.buffer_bytes = OFS_MIB;
    for (int i = 0; i < striping->count; i++)
        defaults.stripes = (int)ofs_max(defaults.stripes, striping->components[i].stripes);
    if (striping->count && !striping->components[striping->count - 1].stripes)
        defaults.stripes = 0;
    return defaults;
}

void ofs_hints_settle(struct ofs_hints *hints, struct ofs_defaults defaults)
{
    int64_t *values = hints->values;

    if (values[OFS_STRIPING_UNIT] == 0)
        values[OFS_STRIPING_UNIT] = defaults.block_bytes;
    int64_t block_bytes = values[OFS_STRIPING_UNIT];
    values[OFS_STRIPING_FACTOR] = defaults.stripes;

    int64_t bytes = hints->asked_buffer_bytes;
    if (bytes == 0) {
        hints->origins[OFS_WINDOW_SIZE] = OFS_FROM_DEFAULT;
        bytes = ofs_clamp(block_bytes, defaults.buffer_bytes, defaults.most_buffer_bytes);
    }
    if (hints->origins[OFS_CB_BUFFER_SIZE] == OFS_FROM_DEFAULT)
        values[OFS_CB_BUFFER_SIZE] = ofs_max(values[OFS_CB_BUFFER_SIZE], bytes);
    bytes = ofs_min(bytes, values[OFS_CB_BUFFER_SIZE]);
    if (bytes > block_bytes)
        bytes = ofs_max(bytes - bytes % block_bytes, one_buffer.least);
    values[OFS_WINDOW_SIZE] = bytes;

    for (int hint = OFS_CB_READ; hint <= OFS_CB_WRITE; hint++)
        if (values[OFS_NO_INDEP_RW] && values[hint] == OFS_AUTOMATIC)
            values[hint] = OFS_ENABLE;
    if (*hints->report_file && hints->origins[OFS_REPORT] == OFS_FROM_DEFAULT)
        values[OFS_REPORT] = OFS_REPORT_TEXT;
}

const char *ofs_hint_value(const struct ofs_hints *hints, enum ofs_hint hint, char number[24])
{
    const struct ofs_hint_kind *kind = ofs_hint_table[hint].kind;

    if (kind->words[0])
        return kind->words[hints->values[hint]];
    /* What statfs found is not given, since a program may hand it on to a file elsewhere. */
    if (kind == &system_name)
        return hints->values[hint] ? ofs_filesystem_row((int)hints->values[hint])->name
                                   : "automatic";
    if (!kind->most)
        return kind == &hosts ? hints->config_list : hints->report_file;
    if (kind->radix && !hints->values[hint])
        return "automatic";
    if (kind == &budget && !hints->values[hint])
        return "disable";
    (void)snprintf(number, 24, kind->radix == 8 ? "%#" PRIo64 : "%" PRId64,
                   hints->values[hint] - (kind->radix != 0));
    return number;
}

const char *ofs_hint_accepts(enum ofs_hint hint)
{
    return ofs_hint_table[hint].kind->accepts;
}

const char *ofs_origin_name(enum ofs_origin origin)
{
    static const char *const names[] = {"the defaults", "the ROMIO_HINTS file", "a vendor variable",
                                        "MPI_Info",     "MPICH_MPIIO_HINTS",    "the environment",
                                        "OCEANFS_HINTS"};

    return names[origin];
}

bool ofs_hints_equal(const struct ofs_hints *a, const struct ofs_hints *b)
{
    return memcmp(a->values, b->values, sizeof a->values) == 0 &&
           a->asked_buffer_bytes == b->asked_buffer_bytes &&
           strcmp(a->config_list, b->config_list) == 0 &&
           strcmp(a->report_file, b->report_file) == 0;
}
