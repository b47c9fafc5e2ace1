#define _GNU_SOURCE
#include "util/text.h"
#include "unit.h"

#include <string.h>

static bool gives(void (*put)(FILE *, const char *), const char *text, const char *wanted)
{
    char got[128] = "";
    FILE *out = fmemopen(got, sizeof got, "w");

    if (!out)
        return false;
    put(out, text);
    return fclose(out) == 0 && strcmp(got, wanted) == 0;
}

static void json(void)
{
    EXPECT(gives(ofs_put_json, "a\"b\\c\n%s", "\"a\\\"b\\\\c\\u000a%s\""), true);
    EXPECT(gives(ofs_put_json, "\xC3\xA9\xF0\x9F\x8C\x8A", "\"\xC3\xA9\xF0\x9F\x8C\x8A\""), true);
    EXPECT(gives(ofs_put_json, "\xE9t\xC0\x80", "\"\\ufffdt\\ufffd\\ufffd\""), true);
    EXPECT(gives(ofs_put_json, "\xED\xA0\x80", "\"\\ufffd\\ufffd\\ufffd\""), true);
    EXPECT(gives(ofs_put_json, "\xF8\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""), true);
}

static void plain(void)
{
    EXPECT(gives(ofs_put_plain, "a\"\x1B[2J\n\xC3\xA9\xC3", "a\"\\x1b[2J\\x0a\xC3\xA9\\xc3"), true);
    EXPECT(gives(ofs_put_plain, "\xC2\x9B\xC2\xA9", "\\xc2\\x9b\xC2\xA9"), true);
}

CU_TestInfo text_tests[] = {
    {"any bytes make a valid JSON string", json},
    {"plain text has no control characters", plain},
    CU_TEST_INFO_NULL,
};
