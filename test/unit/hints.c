#define _GNU_SOURCE
#include "hints/environment.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static struct ofs_hints hints;
static struct ofs_complaints complaints;

static void reset(void)
{
    ofs_hints_init(&hints);
    complaints.count = 0;
}

/* The value that a setting gives, or -1 if it draws a complaint. */
static int64_t value_of(enum ofs_hint hint, const char *value)
{
    reset();
    ofs_hints_set(&hints, ofs_hint_table[hint].key, value, OFS_FROM_INFO, &complaints);
    return complaints.count ? -1 : hints.values[hint];
}

static void sizes(void)
{
    static const char *const good[] = {"4194304", "4M",       "4m",     " 4 MiB\r",  "4MB",
                                       "4096k",   "+4194304", "\"4M\"", "4194304 B", "4.0 mib"};
    static const char *const bad[] = {"",
                                      "0",
                                      "-1",
                                      "big",
                                      "4X",
                                      "4 M B",
                                      "1,048,576",
                                      "1e9",
                                      "63",
                                      "4.096",
                                      "0x40",
                                      "2T",
                                      "99999999999999999999999"};

    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        EXPECT(value_of(OFS_CB_BUFFER_SIZE, good[i]), 4 * OFS_MIB);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        EXPECT(value_of(OFS_CB_BUFFER_SIZE, bad[i]), -1);
        EXPECT(hints.values[OFS_CB_BUFFER_SIZE], 16 * OFS_MIB);
    }
    EXPECT(value_of(OFS_STRIPING_UNIT, "1.5K"), 1536);
    EXPECT(value_of(OFS_STRIPING_UNIT, "Auto"), 0);
}

static void words(void)
{
    EXPECT(value_of(OFS_CB_WRITE, "ENABLE"), OFS_ENABLE);
    EXPECT(value_of(OFS_CB_WRITE, " on "), OFS_ENABLE);
    EXPECT(value_of(OFS_CB_WRITE, "\" enable \""), OFS_ENABLE);
    EXPECT(value_of(OFS_CB_WRITE, "False\r"), OFS_DISABLE);
    EXPECT(value_of(OFS_CB_WRITE, "maybe"), -1);
    EXPECT(value_of(OFS_NO_INDEP_RW, "1"), true);
    EXPECT(value_of(OFS_NO_INDEP_RW, "automatic"), -1);
    EXPECT(value_of(OFS_REPORT, "JSON"), OFS_REPORT_JSON);
    EXPECT(value_of(OFS_REPORT, "true"), OFS_REPORT_TEXT);
    EXPECT(value_of(OFS_REPORT, "auto"), -1);
}

static void keys(void)
{
    char text[OFS_COMPLAINT_BYTES];

    reset();
    ofs_hints_set(&hints, "nc_header_align_size", "x", OFS_FROM_INFO, &complaints);
    ofs_hints_set(&hints, "View_IO", "true", OFS_FROM_INFO, &complaints);
    EXPECT(complaints.count, 0);
    EXPECT(hints.values[OFS_VIEW_READ], OFS_ENABLE);
    ofs_hints_set(&hints, "oceanfs_reprot", "json", OFS_FROM_INFO, &complaints);
    EXPECT(complaints.count, 1);
    EXPECT(
        strcmp(
            ofs_complaint(&complaints, 0, &hints, text),
            "oceanfs_reprot in MPI_Info is not a hint and is ignored; using oceanfs_report=none"),
        0);
}

static void globs(void)
{
    reset();
    EXPECT(setenv("OCEANFS_HINTS",
                  "*.h5:cb_nodes=3, out*.nc : cb_nodes = 8:cb_config_list=#a:1,*:2#,"
                  "*:cb_nodes=2:striping_unit=4M,cb_nodes=5",
                  1),
           0);
    ofs_hints_set(&hints, "cb_nodes", "7", OFS_FROM_INFO, &complaints);
    ofs_hints_from_environment(&hints, "run/out1.nc", "/data/run/out1.nc", &complaints);
    EXPECT(unsetenv("OCEANFS_HINTS"), 0);
    EXPECT(hints.values[OFS_CB_NODES], 8);
    EXPECT(hints.values[OFS_STRIPING_UNIT], 4 * OFS_MIB);
    EXPECT(strcmp(hints.config_list, "a:1,*:2"), 0);
    EXPECT(complaints.count, 1);
}

static int64_t window_for(const char *block, const char *buffer)
{
    value_of(OFS_STRIPING_UNIT, block);
    ofs_hints_set(&hints, "cb_buffer_size", buffer, OFS_FROM_INFO, &complaints);
    ofs_hints_settle(&hints,
                     ofs_defaults(ofs_filesystem(0, EXT4), &(struct ofs_striping){0}, 4096));
    return hints.values[OFS_WINDOW_SIZE];
}

static void windows(void)
{
    EXPECT(window_for("automatic", "16M"), OFS_MIB);
    EXPECT(window_for("1000", "16M"), 1048000);
    EXPECT(window_for("3M", "16M"), 3 * OFS_MIB);
    EXPECT(window_for("64M", "16M"), 4 * OFS_MIB);
    EXPECT(window_for("1M", "4096"), 4096);
}

static int64_t window_after(const char *key, const char *value)
{
    ofs_hints_set(&hints, key, value, OFS_FROM_INFO, &complaints);
    ofs_hints_settle(&hints,
                     ofs_defaults(ofs_filesystem(0, EXT4), &(struct ofs_striping){0}, 4096));
    return hints.values[OFS_WINDOW_SIZE];
}

static void asked_window(void)
{
    reset();
    EXPECT(window_after("oceanfs_window_size", "64M"), 64 * OFS_MIB);
    EXPECT(window_after("cb_buffer_size", "64K"), 64 * OFS_KIB);
    EXPECT(window_after("cb_buffer_size", "1G"), 64 * OFS_MIB);
    EXPECT(window_after("oceanfs_window_size", "auto"), OFS_MIB);
}

static void output_is_accepted(void)
{
    char number[24];

    window_for("1000", "5000");
    struct ofs_hints before = hints;
    for (int hint = 0; hint < OFS_HINT_COUNT; hint++)
        ofs_hints_set(&hints, ofs_hint_table[hint].key, ofs_hint_value(&before, hint, number),
                      OFS_FROM_INFO, &complaints);
    ofs_hints_settle(&hints,
                     ofs_defaults(ofs_filesystem(0, EXT4), &(struct ofs_striping){0}, 4096));
    EXPECT(complaints.count, 0);
    EXPECT(ofs_hints_equal(&hints, &before), true);
}

CU_TestInfo hints_tests[] = {
    {"sizes as people type them", sizes},
    {"words as people type them", words},
    {"only our own misspelt keys draw a complaint", keys},
    {"the first matching glob wins", globs},
    {"windows are whole blocks within cb_buffer_size", windows},
    {"a window that was asked for yields only to a given cb_buffer_size", asked_window},
    {"the values in force can be handed back", output_is_accepted},
    CU_TEST_INFO_NULL,
};
