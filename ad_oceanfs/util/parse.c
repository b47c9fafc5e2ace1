#include "parse.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

char *ofs_trim(char *text)
{
    char *end = text + strlen(text);

    while (isspace((unsigned char)*text))
        text++;
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    if (end - text >= 2 && (*text == '"' || *text == '\'') && end[-1] == *text) {
        text++;
        end--;
    }
    *end = '\0';
    return text;
}

int ofs_parse_switch(const char *text)
{
    static const char *const words[][7] = {
        [OFS_DISABLE] = {"disable", "disabled", "false", "off", "no", "0", "none"},
        [OFS_ENABLE] = {"enable", "enabled", "true", "on", "yes", "1"},
        [OFS_AUTOMATIC] = {"automatic", "auto"},
    };
    char copy[1024];

    /* Text that was trimmed already may have had spaces inside its quotes. */
    (void)snprintf(copy, sizeof copy, "%s", text);
    text = ofs_trim(copy);
    for (int value = OFS_DISABLE; value <= OFS_AUTOMATIC; value++)
        for (int i = 0; i < 7 && words[value][i]; i++)
            if (strcasecmp(text, words[value][i]) == 0)
                return value;
    return -1;
}

/* strtod would follow the locale. */
int64_t ofs_parse_size(const char *text)
{
    static const char units[] = "kmgt";
    double value = 0, scale = 1;

    text += *text == '+';
    if (!isdigit((unsigned char)*text))
        return -1;
    for (; isdigit((unsigned char)*text); text++)
        value = value * 10 + (*text - '0');
    bool fraction = *text == '.';
    for (text += fraction; isdigit((unsigned char)*text); text++) {
        scale /= 10;
        value += scale * (*text - '0');
    }
    text += strspn(text, " \t");

    const char *unit = *text ? strchr(units, tolower((unsigned char)*text)) : NULL;
    if (unit) {
        value *= (double)((int64_t)1 << 10 * (unit - units + 1));
        text += 1 + (tolower((unsigned char)text[1]) == 'i');
    }
    text += tolower((unsigned char)*text) == 'b';
    /* "4.096" may mean four thousand. */
    return *text || (fraction && !unit) || value >= 1e18 ? -1 : (int64_t)(value + 0.5);
}
