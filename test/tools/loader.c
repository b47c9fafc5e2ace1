/* Runs a program that is built as a shared object, and so loads its MPI late, as Python does.
 *
 *   loader OBJECT [ARG...] */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *object = dlopen(argv[1], RTLD_NOW), *address = object ? dlsym(object, "main") : NULL;
    int (*run)(int, char **);

    memcpy(&run, &address, sizeof run);
    return run ? run(argc - 1, argv + 1) : puts(dlerror()) + 1;
}
