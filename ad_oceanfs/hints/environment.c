#include "environment.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FILE_BYTES = 64 * 1024
};

/* Like ROMIO, a process reads the file once. */
static struct ofs_hints file_hints;
static struct ofs_complaints file_complaints;

/* "key value", "key = value" or "key: value", with comments from a # that starts a word. */
static void read_line(char *line)
{
    /* Text copied from a web page has no-break spaces. */
    for (char *space = line; (space = strstr(space, "\xC2\xA0"));)
        memset(space, ' ', 2);
    for (char *hash = strchr(line, '#'); hash; hash = strchr(hash + 1, '#')) {
        if (hash == line || hash[-1] == ' ' || hash[-1] == '\t') {
            *hash = '\0';
            break;
        }
    }
    char *key = line + strspn(line, " \t");
    char *end = key + strcspn(key, " \t=:");
    char *value = end + strspn(end, " \t");

    value += *value == '=' || *value == ':';
    *end = '\0';
    if (*key)
        ofs_hints_set(&file_hints, ofs_trim(key), value, OFS_FROM_FILE, &file_complaints);
}

static void read_file(void)
{
    static char text[MOST_FILE_BYTES + 2];
    const char *named = getenv("ROMIO_HINTS");
    const char *path = named && *named ? named : "/etc/romio-hints";
    const char *trouble = NULL;
    FILE *stream = fopen(path, "re");
    size_t bytes = stream ? fread(text, 1, MOST_FILE_BYTES + 1, stream) : 0;

    if (!stream || ferror(stream))
        trouble = path == named || errno != ENOENT ? strerror(errno) : NULL;
    else if (bytes > MOST_FILE_BYTES)
        trouble = "it is larger than 64 KiB";
    else if (strlen(text) < bytes)
        trouble = "it is not plain text; save it as UTF-8";
    if (stream)
        (void)fclose(stream);
    if (trouble) {
        ofs_complain(&file_complaints, -1, "the ROMIO_HINTS file %.150s is ignored: %s", path,
                     trouble);
        return;
    }
    char *rest = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
    while (rest)
        read_line(strsep(&rest, "\r\n"));
}

static void from_file(struct ofs_hints *hints, struct ofs_complaints *complaints)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char number[24];

    pthread_once(&once, read_file);
    for (int hint = 0; hint < OFS_HINT_COUNT; hint++)
        if (file_hints.origins[hint] == OFS_FROM_FILE)
            ofs_hints_assign(hints, hint, "", ofs_hint_value(&file_hints, hint, number),
                             OFS_FROM_FILE, NULL);
    for (int i = 0; i < file_complaints.count; i++)
        ofs_complain(complaints, file_complaints.items[i].hint, "%s",
                     file_complaints.items[i].text);
}

static void from_vendor(struct ofs_hints *hints, struct ofs_complaints *complaints)
{
    static const struct {
        const char *name;
        enum ofs_hint hint;
    } variables[] = {
        {"OCEANFSMPIO_GROUP_LOCK", OFS_GROUP_LOCK},
        {"NASMPIO_GROUP_LOCK", OFS_GROUP_LOCK},
        {"OCEANFS_MPIO_GROUP_LOCK_ENABLE", OFS_GROUP_LOCK},
        {"OCEANFSMPIO_TIMING", OFS_REPORT},
    };

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i].name);
        if (value && *value)
            ofs_hints_assign(hints, variables[i].hint, variables[i].name, value, OFS_FROM_VENDOR,
                             complaints);
    }
}

/* Sites have OCEANFS_ variables of their own, so only a near miss gets a complaint. */
static void from_variables(struct ofs_hints *hints, struct ofs_complaints *complaints)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *value = strncasecmp(*entry, "OCEANFS_", 8) == 0 ? strchr(*entry, '=') : NULL;
        char name[64];

        if (!value || !value[1])
            continue;
        (void)snprintf(name, sizeof name, "%.*s", (int)(value - *entry), *entry);
        int hint = ofs_hint_find(name, 0);
        if (hint >= 0)
            ofs_hints_assign(hints, hint, name, value + 1, OFS_FROM_VARIABLE, complaints);
        else if ((hint = ofs_hint_find(name, 2)) >= 0)
            ofs_complain(complaints, hint, "the variable %s is not a hint and is ignored", name);
    }
}

/* Whether a ':' in a value is that of cb_config_list's "host:4" or "host:*". */
static bool starts_quota(const char *colon)
{
    size_t digits = strspn(colon + 1, "0123456789*");

    return digits > 0 && strchr(":,", colon[1 + digits]);
}

/* Cuts the next field off at a ':' or ',', and gives that. Between two '#' they are plain text. */
static char *next_field(char **rest, char *separator)
{
    char *field = *rest, *to = field, *from = field;
    bool quoted = false;

    for (bool in_value = false; *from; from++) {
        if (!quoted && (*from == ',' || (*from == ':' && !(in_value && starts_quota(from)))))
            break;
        in_value |= *from == '=';
        if (*from == '#' && (quoted || (to > field && to[-1] == '=')))
            quoted = !quoted;
        else
            *to++ = *from;
    }
    *separator = *from;
    *rest = from + (*from != '\0');
    *to = '\0';
    return ofs_trim(field);
}

bool ofs_glob_matches(const char *glob, const char *name, const char *path)
{
    const char *slash = strrchr(name, '/');

    return fnmatch(glob, name, 0) == 0 || fnmatch(glob, path, 0) == 0 ||
           (slash && fnmatch(glob, slash + 1, 0) == 0);
}

static void read_globs(struct ofs_hints *hints, enum ofs_origin origin, char *rest,
                       const char *name, const char *path, struct ofs_complaints *complaints)
{
    bool applies = false;

    for (char separator = ','; separator;) {
        bool starts_entry = separator == ',';
        char *field = next_field(&rest, &separator);
        char *value = strchr(field, '=');

        if (starts_entry && separator == ':' && !value) {
            applies = ofs_glob_matches(field, name, path);
        } else if (*field && (starts_entry || !value)) {
            applies &= !starts_entry;
            ofs_complain(complaints, -1,
                         "\"%.60s\" in %s is ignored; write GLOB:KEY=VALUE:KEY=VALUE,...", field,
                         ofs_origin_name(origin));
        } else if (applies && value) {
            *value++ = '\0';
            ofs_hints_set(hints, ofs_trim(field), value, origin, complaints);
        }
    }
}

/* These origins are named after their variables. */
static void from_globs(struct ofs_hints *hints, enum ofs_origin origin, const char *name,
                       const char *path, struct ofs_complaints *complaints)
{
    const char *globs = getenv(ofs_origin_name(origin));
    char *copy = globs ? strdup(globs) : NULL;

    if (copy)
        read_globs(hints, origin, ofs_trim(copy), name, path, complaints);
    else if (globs)
        ofs_complain(complaints, -1, "%s is ignored: out of memory", ofs_origin_name(origin));
    free(copy);
}

void ofs_hints_from_environment(struct ofs_hints *hints, const char *name, const char *path,
                                struct ofs_complaints *complaints)
{
    from_file(hints, complaints);
    from_vendor(hints, complaints);
    from_globs(hints, OFS_FROM_CRAY, name, path, complaints);
    from_variables(hints, complaints);
    from_globs(hints, OFS_FROM_GLOB, name, path, complaints);
}
