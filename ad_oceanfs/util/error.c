#include "error.h"

#include <stdio.h>
#include <string.h>

#define TEXT_ROW(name, class, text) [OFS_E_##name] = (text),

static const char *const texts[] = {[OFS_OK] = "no error", OFS_CAUSES(TEXT_ROW)};

void ofs_error_message(ofs_error error, const char *path, char message[OFS_MESSAGE_BYTES])
{
    char rank[32] = "";
    char cause[OFS_MESSAGE_BYTES - 64];
    int number = ofs_error_errno(error);

    if (!path)
        path = "(no name)";
    if ((uint32_t)error)
        (void)snprintf(rank, sizeof rank, " (rank %u)", (uint32_t)error - 1);
    (void)snprintf(cause, sizeof cause, "%s%s%s%s", texts[ofs_error_cause(error)],
                   number ? ": " : "", number ? strerror(number) : "", rank);

    size_t room = OFS_MESSAGE_BYTES - sizeof "...: " - strlen(cause);
    size_t cut = strlen(path) > room ? strlen(path) - room : 0;
    (void)snprintf(message, OFS_MESSAGE_BYTES, "%s%s: %s", cut ? "..." : "", path + cut, cause);
}
