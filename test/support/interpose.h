/* For code that stands in front of the C library.  Include it before any system header. */
#ifndef TEST_INTERPOSE_H
#define TEST_INTERPOSE_H

#define _GNU_SOURCE
/* Either would rename or wrap the functions being defined. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <sys/types.h>

_Static_assert(sizeof(off_t) == sizeof(off64_t), "each call and its 64 form are taken to be one");

/* The definition that this one hides. */
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

#define ALSO_AS_64(name) __typeof__(name##64) name##64 __attribute__((alias(#name)))

#endif
