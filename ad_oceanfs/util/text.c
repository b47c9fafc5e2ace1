#include "text.h"

/* The length of the character that `text` starts with, or 0 if that is not UTF-8. */
static int character_bytes(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    int bytes = *text < 0xC0 ? *text < 0x80 : 2 + (*text >= 0xE0) + (*text >= 0xF0);
    uint32_t code = *text & (0xFFU >> bytes);

    for (int i = 1; i < bytes; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    return code < least[bytes] || code > 0x10FFFF || code >> 11 == 0x1B ? 0 : bytes;
}

/* A failed write shows when the stream is closed. */
static void put(FILE *out, const char *text, int json)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int bytes = character_bytes(at);

        if (!json && bytes == 2 && *at == 0xC2 && at[1] < 0xA0) /* a C1 control */
            fprintf(out, "\\xc2\\x%02x", at[1]);
        else if (!json && (bytes == 0 || *at < ' ' || *at == 0x7F))
            fprintf(out, "\\x%02x", *at);
        else if (json && (bytes == 0 || *at < ' '))
            fprintf(out, "\\u%04x", bytes ? *at : 0xFFFD);
        else
            fprintf(out, "%s%.*s", json && (*at == '"' || *at == '\\') ? "\\" : "", bytes, at);
        at += bytes ? bytes : 1;
    }
}

void ofs_put_plain(FILE *out, const char *text)
{
    put(out, text, 0);
}

void ofs_put_json(FILE *out, const char *text)
{
    fputc('"', out);
    put(out, text, 1);
    fputc('"', out);
}

uint64_t ofs_hash(uint64_t hash, const void *data, size_t bytes)
{
    for (const unsigned char *at = data; bytes > 0; bytes--)
        hash = (hash ^ *at++) * 0x100000001B3 + 1;
    return hash;
}
