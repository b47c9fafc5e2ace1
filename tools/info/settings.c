/* The hints: all that there are, and those in force. */
#include "info.h"
#include "util/text.h"

#include <ctype.h>
#include <string.h>

static void print_variable(const char *key)
{
    fputs(strncmp(key, "oceanfs_", 8) == 0 ? "" : "OCEANFS_", stdout);
    for (; *key; key++)
        putchar(toupper((unsigned char)*key));
}

void print_reference(bool markdown)
{
    if (markdown)
        puts("| Hint | Values | Default | Meaning |\n|---|---|---|---|");
    for (int hint = 0; hint < OFS_HINT_COUNT; hint++) {
        const struct ofs_hint_row *row = &ofs_hint_table[hint];
        const char *initial = *row->initial ? row->initial : "unset";
        const char *when = row->at_open_only ? " Read at open only." : "";

        if (markdown) {
            printf("| `%s` | %s | %s | %s%s |\n", row->key, ofs_hint_accepts(hint), initial,
                   row->meaning, when);
            continue;
        }
        printf("%s (", row->key);
        print_variable(row->key);
        printf(")\n    %s; default %s\n    %s%s\n", ofs_hint_accepts(hint), initial, row->meaning,
               when);
    }
}

void print_hints(const struct ofs_hints *hints)
{
    char number[24];

    puts("\nHints in force:");
    for (int hint = 0; hint < OFS_HINT_COUNT; hint++) {
        const char *value = ofs_hint_value(hints, hint, number);

        printf("  %-21s ", ofs_hint_table[hint].key);
        ofs_put_plain(stdout, *value ? value : "-");
        printf("%*s from %s\n", (int)ofs_max(12 - ofs_max((int64_t)strlen(value), 1), 0), "",
               ofs_origin_name(hints->origins[hint]));
    }
}
