/* Lets a driver take its own files' MPI calls whole.
 *
 * A driver that sets ADIOI_xxx_Calls gets each call with the user's arguments, before ROMIO checks,
 * locks, converts or flattens anything. It does all of that itself, and calls the error handler.
 * Its handles are ADIO_Files, so the calls on error handlers and Fortran handles stay ROMIO's.
 * For every other driver the two macros below do nothing. Include mpi.h first. */
#ifndef ADIO_CALLS_H_INCLUDED
#define ADIO_CALLS_H_INCLUDED

/* The int and the large-count form of a data call share an entry. */
typedef int ADIO_Read(MPI_File, void *, MPI_Count, MPI_Datatype, MPI_Status *);
typedef int ADIO_Read_at(MPI_File, MPI_Offset, void *, MPI_Count, MPI_Datatype, MPI_Status *);
typedef int ADIO_Iread(MPI_File, void *, MPI_Count, MPI_Datatype, MPI_Request *);
typedef int ADIO_Iread_at(MPI_File, MPI_Offset, void *, MPI_Count, MPI_Datatype, MPI_Request *);
typedef int ADIO_Read_begin(MPI_File, void *, MPI_Count, MPI_Datatype);
typedef int ADIO_Read_at_begin(MPI_File, MPI_Offset, void *, MPI_Count, MPI_Datatype);
typedef int ADIO_Read_end(MPI_File, void *, MPI_Status *);

typedef int ADIO_Write(MPI_File, const void *, MPI_Count, MPI_Datatype, MPI_Status *);
typedef int ADIO_Write_at(MPI_File, MPI_Offset, const void *, MPI_Count, MPI_Datatype,
                          MPI_Status *);
typedef int ADIO_Iwrite(MPI_File, const void *, MPI_Count, MPI_Datatype, MPI_Request *);
typedef int ADIO_Iwrite_at(MPI_File, MPI_Offset, const void *, MPI_Count, MPI_Datatype,
                           MPI_Request *);
typedef int ADIO_Write_begin(MPI_File, const void *, MPI_Count, MPI_Datatype);
typedef int ADIO_Write_at_begin(MPI_File, MPI_Offset, const void *, MPI_Count, MPI_Datatype);
typedef int ADIO_Write_end(MPI_File, const void *, MPI_Status *);

struct ADIO_Calls {
    /* These have no file, and go to each such driver until one does not return ADIO_DECLINED. All
     * ranks of an open must decline, or none. */
    int (*File_open)(MPI_Comm, const char *, int, MPI_Info, MPI_File *);
    int (*File_delete)(const char *, MPI_Info);
    int (*Register_datarep)(const char *, MPI_Datarep_conversion_function *,
                            MPI_Datarep_conversion_function *, MPI_Datarep_extent_function *,
                            void *);
    int (*Register_datarep_c)(const char *, MPI_Datarep_conversion_function_c *,
                              MPI_Datarep_conversion_function_c *, MPI_Datarep_extent_function *,
                              void *);

    int (*File_close)(MPI_File *);
    int (*File_get_amode)(MPI_File, int *);
    int (*File_get_group)(MPI_File, MPI_Group *);
    int (*File_get_info)(MPI_File, MPI_Info *);
    int (*File_set_info)(MPI_File, MPI_Info);
    int (*File_get_size)(MPI_File, MPI_Offset *);
    int (*File_set_size)(MPI_File, MPI_Offset);
    int (*File_preallocate)(MPI_File, MPI_Offset);
    int (*File_get_atomicity)(MPI_File, int *);
    int (*File_set_atomicity)(MPI_File, int);
    int (*File_sync)(MPI_File);

    int (*File_set_view)(MPI_File, MPI_Offset, MPI_Datatype, MPI_Datatype, const char *, MPI_Info);
    int (*File_get_view)(MPI_File, MPI_Offset *, MPI_Datatype *, MPI_Datatype *, char *);
    int (*File_get_byte_offset)(MPI_File, MPI_Offset, MPI_Offset *);
    int (*File_get_type_extent)(MPI_File, MPI_Datatype, MPI_Aint *);
    int (*File_get_type_extent_c)(MPI_File, MPI_Datatype, MPI_Count *);
    int (*File_seek)(MPI_File, MPI_Offset, int);
    int (*File_seek_shared)(MPI_File, MPI_Offset, int);
    int (*File_get_position)(MPI_File, MPI_Offset *);
    int (*File_get_position_shared)(MPI_File, MPI_Offset *);

    ADIO_Read *File_read, *File_read_all, *File_read_shared, *File_read_ordered;
    ADIO_Read_at *File_read_at, *File_read_at_all;
    ADIO_Iread *File_iread, *File_iread_all, *File_iread_shared;
    ADIO_Iread_at *File_iread_at, *File_iread_at_all;
    ADIO_Read_begin *File_read_all_begin, *File_read_ordered_begin;
    ADIO_Read_at_begin *File_read_at_all_begin;
    ADIO_Read_end *File_read_all_end, *File_read_at_all_end, *File_read_ordered_end;

    ADIO_Write *File_write, *File_write_all, *File_write_shared, *File_write_ordered;
    ADIO_Write_at *File_write_at, *File_write_at_all;
    ADIO_Iwrite *File_iwrite, *File_iwrite_all, *File_iwrite_shared;
    ADIO_Iwrite_at *File_iwrite_at, *File_iwrite_at_all;
    ADIO_Write_begin *File_write_all_begin, *File_write_ordered_begin;
    ADIO_Write_at_begin *File_write_at_all_begin;
    ADIO_Write_end *File_write_all_end, *File_write_at_all_end, *File_write_ordered_end;
};

#define ADIO_DECLINED (-1)

/* NULL unless `fh` is an open file of such a driver. */
const struct ADIO_Calls *ADIO_Calls_of(MPI_File fh);

/* The next such driver from *index on, which starts at 0. NULL after the last. */
const struct ADIO_Calls *ADIO_Calls_next(int *index);

/* This thread's flag. A driver that declines an open sets it if the ranks have found that they gave
 * the same amode, and else clears it. ROMIO then leaves out its own allreduce for that. */
int *ADIO_Amode_is_checked(void);

#if defined(MPICHCONF_H_INCLUDED) && !defined(HAVE_ROMIO)
#define ADIO_TAKE(fh, name, arguments) ((void)0)
#define ADIO_OFFER(name, arguments) ((void)0)
#else
/* The first statement of an MPI call on a file. */
#define ADIO_TAKE(fh, name, arguments)                                                             \
    do {                                                                                           \
        const struct ADIO_Calls *calls_ = ADIO_Calls_of(fh);                                       \
        if (calls_)                                                                                \
            return calls_->name arguments;                                                         \
    } while (0)

/* The same for a call without one. */
#define ADIO_OFFER(name, arguments)                                                                \
    do {                                                                                           \
        const struct ADIO_Calls *calls_;                                                           \
        for (int index_ = 0; (calls_ = ADIO_Calls_next(&index_));) {                               \
            int code_ = calls_->name arguments;                                                    \
            if (code_ != ADIO_DECLINED)                                                            \
                return code_;                                                                      \
        }                                                                                          \
    } while (0)
#endif

#endif
