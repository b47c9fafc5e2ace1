/* Every setting, in one table.
 *
 * Values are taken as people type them. One that cannot be used changes nothing and is kept as a
 * complaint, to be worded once the value in force is known. */
#ifndef OFS_HINTS_H
#define OFS_HINTS_H

#include "../storage/fs/table.h"
#include "../util/parse.h"

#include <stdbool.h>
#include <stdint.h>

enum ofs_hint {
    OFS_CB_NODES,
    OFS_CB_CONFIG_LIST,
    OFS_CB_BUFFER_SIZE,
    OFS_STRIPING_UNIT,
    OFS_STRIPING_FACTOR,
    OFS_START_IODEVICE, /* this and the next hold their value plus 1 */
    OFS_FILE_PERM,
    OFS_OVERSTRIPING,
    OFS_CO_RATIO,
    OFS_LOCK_MODE, /* its value plus 1 */
    OFS_CB_READ,   /* pairs are in the order of enum ofs_direction */
    OFS_CB_WRITE,
    OFS_DS_READ,
    OFS_DS_WRITE,
    OFS_MAPPED_WRITES,
    OFS_IND_RD_BUFFER_SIZE,
    OFS_IND_WR_BUFFER_SIZE,
    OFS_NO_INDEP_RW,
    OFS_DIRECT_READ,
    OFS_DIRECT_WRITE,
    OFS_DIRECT_IO,
    OFS_WINDOW_SIZE,
    OFS_IO_DEPTH,
    OFS_NODE_MEMORY,
    OFS_PREFETCH,
    OFS_READ_AHEAD_BYTES,
    OFS_WRITE_BEHIND_BYTES,
    OFS_SYNC_ON_CLOSE,
    OFS_FILE_SYSTEM,
    OFS_GROUP_LOCK,
    OFS_VIEW_READ,
    OFS_REPORT,
    OFS_REPORT_FILE,
    OFS_HINT_COUNT
};

enum ofs_report_form {
    OFS_REPORT_NONE,
    OFS_REPORT_TEXT,
    OFS_REPORT_JSON,
};

/* From weakest to strongest. */
enum ofs_origin {
    OFS_FROM_DEFAULT,
    OFS_FROM_FILE,
    OFS_FROM_VENDOR,
    OFS_FROM_INFO,
    OFS_FROM_CRAY,
    OFS_FROM_VARIABLE,
    OFS_FROM_GLOB,
};

enum {
    OFS_TEXT_BYTES = 1024,
    OFS_MOST_COMPLAINTS = 16,
    OFS_COMPLAINT_BYTES = 512,
};

/* Holds no pointers, so that it can be broadcast. A number that is 0 is left to the driver. */
struct ofs_hints {
    int64_t values[OFS_HINT_COUNT];
    int64_t asked_buffer_bytes; /* before other hints limit it */
    uint8_t origins[OFS_HINT_COUNT];
    char config_list[OFS_TEXT_BYTES];
    char report_file[OFS_TEXT_BYTES];
};

struct ofs_hint_row {
    const char *key;
    const struct ofs_hint_kind *kind;
    const char *initial;
    bool at_open_only;
    const char *meaning;
};

extern const struct ofs_hint_row ofs_hint_table[OFS_HINT_COUNT];

struct ofs_complaints {
    int count;
    struct {
        int hint; /* whose value in force to name, or -1 */
        char text[256];
    } items[OFS_MOST_COMPLAINTS];
};

void ofs_hints_init(struct ofs_hints *hints);

/* Takes one setting unless a stronger source has set it. Returns false, without complaint, for what
 * may be another program's key. */
bool ofs_hints_set(struct ofs_hints *hints, const char *key, const char *value,
                   enum ofs_origin origin, struct ofs_complaints *complaints);
void ofs_hints_assign(struct ofs_hints *hints, enum ofs_hint hint, const char *name,
                      const char *value, enum ofs_origin origin, struct ofs_complaints *complaints);

/* The hint with this key, with or without "oceanfs_" and "romio_", or -1. If `typos` is not 0, the
 * closest within so many wrong letters. */
int ofs_hint_find(const char *key, int typos);

/* What suits a file system. */
struct ofs_defaults {
    int64_t block_bytes, buffer_bytes, most_buffer_bytes;
    int stripes; /* the most that any part of the file has; 0 if unknown */
};

struct ofs_defaults ofs_defaults(const struct ofs_filesystem *filesystem,
                                 const struct ofs_striping *striping, int64_t st_blksize);

/* Chooses what was left to the driver. */
void ofs_hints_settle(struct ofs_hints *hints, struct ofs_defaults defaults);

/* A value as MPI_File_get_info gives it; empty for a text that is not set. */
const char *ofs_hint_value(const struct ofs_hints *hints, enum ofs_hint hint, char number[24]);
const char *ofs_hint_accepts(enum ofs_hint hint);
const char *ofs_origin_name(enum ofs_origin origin);
bool ofs_hints_equal(const struct ofs_hints *a, const struct ofs_hints *b);

__attribute__((format(printf, 3, 4))) void ofs_complain(struct ofs_complaints *complaints, int hint,
                                                        const char *format, ...);

/* A complaint, with the value that is used instead. */
const char *ofs_complaint(const struct ofs_complaints *complaints, int index,
                          const struct ofs_hints *in_force, char text[OFS_COMPLAINT_BYTES]);

#endif
