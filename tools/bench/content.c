#include "content.h"

#include <string.h>

uint64_t content_random(uint64_t index)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = (index + 1) * golden_ratio;
    bits = (bits ^ (bits >> 32)) * golden_ratio;
    bits = (bits ^ (bits >> 29)) * golden_ratio;
    return bits ^ (bits >> 32);
}

void content_fill(unsigned char *to, int64_t offset, int64_t bytes, unsigned generation)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    const uint64_t stamp = each_byte * ((generation << 1) & 0xff);

    while (bytes > 0) {
        uint64_t word = (content_random((uint64_t)offset / 8) ^ stamp) | each_byte;
        int64_t skipped = offset % 8;
        int64_t taken = bytes < 8 - skipped ? bytes : 8 - skipped;
        if (taken == 8) /* A constant size makes this one store. */
            memcpy(to, &word, 8);
        else
            memcpy(to, (unsigned char *)&word + skipped, (size_t)taken);
        to += taken;
        offset += taken;
        bytes -= taken;
    }
}

int64_t content_mismatch(const unsigned char *found, const unsigned char *expected, int64_t bytes)
{
    if (memcmp(found, expected, (size_t)bytes) == 0)
        return -1;
    int64_t index = 0;
    while (found[index] == expected[index])
        index++;
    return index;
}
