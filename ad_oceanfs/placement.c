#define _POSIX_C_SOURCE 200809L
#include "placement.h"
#include "arith.h"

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

int ofs_placement_quota(const char *list, const char *host, int ranks)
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

static int64_t total_at_level(const int *quotas, int nodes, int level)
{
    int64_t total = 0;

    for (int node = 0; node < nodes; node++)
        total += ofs_min(quotas[node], level);
    return total;
}

int ofs_placement_spread(int *quotas, int nodes, int wanted)
{
    int level = 0;
    int64_t placed = 0, above;

    /* Find the most that every node can have; `above` nodes could then take one more. */
    while ((above = total_at_level(quotas, nodes, level + 1) - placed) > 0 &&
           placed + above <= wanted) {
        placed += above;
        level++;
    }
    int64_t odd = above > 0 ? wanted - placed : 0;
    int64_t credit = above - 1;
    for (int node = 0; node < nodes; node++) {
        if (quotas[node] <= level)
            continue;
        credit += odd;
        quotas[node] = level + (credit >= above);
        if (credit >= above)
            credit -= above;
    }
    return (int)(placed + odd);
}
