/* A barrier or a message has always been enough to make a write visible, and libraries count on it.
 * So before a rank communicates, it stores the independent writes that it has kept. */
#include "communication.h"
#include "face.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */
#define EACH_1(form, type) form(type, a1)
#define EACH_2(form, type, ...) form(type, a2), EACH_1(form, __VA_ARGS__)
#define EACH_3(form, type, ...) form(type, a3), EACH_2(form, __VA_ARGS__)
#define EACH_4(form, type, ...) form(type, a4), EACH_3(form, __VA_ARGS__)
#define EACH_5(form, type, ...) form(type, a5), EACH_4(form, __VA_ARGS__)
#define EACH_6(form, type, ...) form(type, a6), EACH_5(form, __VA_ARGS__)
#define EACH_7(form, type, ...) form(type, a7), EACH_6(form, __VA_ARGS__)
#define EACH_8(form, type, ...) form(type, a8), EACH_7(form, __VA_ARGS__)
#define EACH_9(form, type, ...) form(type, a9), EACH_8(form, __VA_ARGS__)
#define EACH_10(form, type, ...) form(type, a10), EACH_9(form, __VA_ARGS__)
#define EACH_11(form, type, ...) form(type, a11), EACH_10(form, __VA_ARGS__)
#define EACH_12(form, type, ...) form(type, a12), EACH_11(form, __VA_ARGS__)
#define EACH_13(form, type, ...) form(type, a13), EACH_12(form, __VA_ARGS__)
#define PICK(t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, t13, each, ...) each
#define EACH(form, ...)                                                                            \
    PICK(__VA_ARGS__, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5,  \
         EACH_4, EACH_3, EACH_2, EACH_1, )                                                         \
    (form, __VA_ARGS__)
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name

/* The symbols get their names by labels, since libraries differ in where they declare `const`. */
#define FACE_CALL(name, comm, ...)                                                                 \
    int face_##name(__VA_ARGS__) __asm__("PMPI_" #name);                                           \
    int face_alias_##name(__VA_ARGS__) __asm__("MPI_" #name)                                       \
        __attribute__((alias("PMPI_" #name)));                                                     \
    int face_##name(EACH(PARAMETER, __VA_ARGS__))                                                  \
    {                                                                                              \
        static face_function *_Atomic cache;                                                       \
        ofs_release(comm);                                                                         \
        return ((int (*)(__VA_ARGS__))face_next(&cache, "PMPI_" #name))(                           \
            EACH(ARGUMENT, __VA_ARGS__));                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FACE_COMMUNICATION

FACE_WRAPS(MPI_Abort)

int PMPI_Abort(MPI_Comm comm, int code)
{
    ofs_linger();
    return host_PMPI_Abort()(comm, code);
}
