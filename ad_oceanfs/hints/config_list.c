#include "config_list.h"
#include "../util/arith.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Reads the ":N" or ":*" that may follow a name, and returns the text after it, or NULL. */
static const char *read_count(const char *text, int ranks, long *count)
{
    char *end;

    *count = 1;
    if (*text != ':')
        return text;
    text = skip_blanks(text + 1);
    if (*text == '*') {
        *count = ranks;
        return text + 1;
    }
    *count = ofs_min(strtol(text, &end, 10), ranks);
    return end > text && *count >= 0 ? end : NULL;
}

int ofs_config_list_quota(const char *list, const char *host, int ranks)
{
    long named = -1, any = -1, count;

    for (const char *at = skip_blanks(list); *at; at = skip_blanks(at + (*at == ','))) {
        const char *name = at;
        size_t length = strcspn(name, ":, \t\r\n");

        at = read_count(skip_blanks(name + length), ranks, &count);
        if (!at || length == 0)
            return -1;
        at = skip_blanks(at);
        if (*at && *at != ',')
            return -1;
        if (length == strlen(host) && strncasecmp(name, host, length) == 0)
            named = ofs_min(ofs_max(named, 0) + count, ranks);
        else if (length == 1 && *name == '*' && any < 0)
            any = count;
    }
    return (int)(named >= 0 ? named : ofs_max(any, 0));
}
