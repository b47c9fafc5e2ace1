#include "stall.h"

#ifdef __x86_64__
#include <cpuid.h>

bool ofs_processor_stalls(void)
{
    /* Asked once, since a hypervisor takes microseconds to answer. */
    static atomic_uint family;
    unsigned signature = 0, unused;

    if (!family && __get_cpuid(1, &signature, &unused, &unused, &unused))
        family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    return family == 0x19;
}
#else
bool ofs_processor_stalls(void)
{
    return false;
}
#endif
