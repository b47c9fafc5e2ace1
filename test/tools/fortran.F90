! Each family of MPI-IO calls from Fortran, under a view with holes. If some calls reached the
! driver and others the host library, they would disagree on the view and on the file pointers.
! The file ends up holding 0, 1, 2, ... -DF08 chooses mpi_f08, and -DFROM_C lets C open and close.
#ifdef F08
#define HANDLE(kind) type(kind)
#define STATUS_TYPE type(MPI_Status)
#define FILE_NUMBER file%MPI_VAL
#else
#define HANDLE(kind) integer
#define STATUS_TYPE integer, dimension(MPI_STATUS_SIZE)
#define FILE_NUMBER file
#endif

program every_call
#ifdef F08
    use mpi_f08
#else
    use mpi
#endif
    use iso_c_binding
    implicit none

    interface
        integer(c_int) function open_in_c(name) bind(c)
            import
            character(kind=c_char) :: name(*)
        end function
        integer(c_int) function close_in_c(file, position) bind(c)
            import
            integer(c_int), value :: file, position
        end function
    end interface

    integer, parameter :: n = 100, parts = 10, int_bytes = 4
    integer, asynchronous :: mine(n, 0:parts - 1), got(n)
    integer :: rank, ranks, e, i
    character(4096) :: name
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Request) :: request
    STATUS_TYPE :: status

    call get_command_argument(1, name)
    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
    call open_missing_file()
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, e)
    mine = reshape([(i * ranks + rank, i = 0, n * parts - 1)], shape(mine))
    got = -1

#ifdef FROM_C
    FILE_NUMBER = open_in_c(trim(name) // c_null_char)
#else
    call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
#endif
    call check_settings()
    call use_shared_pointer()
    call set_view()
    call write_every_way()
    call read_every_way()
#ifdef FROM_C
    call expect(close_in_c(FILE_NUMBER, 5 * n) == 0, 'the position as C sees it')
#else
    call MPI_File_close(file, e)
#endif
    call MPI_Finalize(e)

contains

    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print '(2a)', 'wrong: ', what
        error stop 1
    end subroutine

    integer(MPI_OFFSET_KIND) function at(part)
        integer, intent(in) :: part
        at = part * n
    end function

    subroutine expect_part(part, what)
        integer, intent(in) :: part
        character(*), intent(in) :: what
        integer :: values
        call MPI_Get_count(status, MPI_INTEGER, values, e)
        call expect(values == n .and. all(got == mine(:, part)), what)
        got = -1
    end subroutine

    subroutine publish()
        call MPI_File_sync(file, e)
        call MPI_Barrier(MPI_COMM_WORLD, e)
        call MPI_File_sync(file, e)
    end subroutine

    subroutine open_missing_file()
        integer :: code, class

        call MPI_File_open(MPI_COMM_WORLD, trim(name) // '.missing', MPI_MODE_RDONLY, &
                           MPI_INFO_NULL, file, code)
        call MPI_Error_class(code, class, e)
        call expect(class == MPI_ERR_NO_SUCH_FILE, 'a missing file')
    end subroutine

    subroutine check_settings()
        HANDLE(MPI_Info) :: info
        character(MPI_MAX_INFO_VAL) :: value
        logical :: found, atomic
        integer :: mode

        call MPI_File_get_info(file, info, e)
        call MPI_Info_get(info, 'romio_filesystem_type', len(value), value, found, e)
        call MPI_Info_free(info, e)
        call expect(found .and. value(1:7) == 'OCEANFS', 'the driver')
        call MPI_File_get_amode(file, mode, e)
        call expect(mode == MPI_MODE_CREATE + MPI_MODE_RDWR, 'get_amode')
        call MPI_File_set_atomicity(file, .true., e)
        call MPI_File_get_atomicity(file, atomic, e)
        call expect(atomic, 'get_atomicity')
        call MPI_File_set_atomicity(file, .false., e)
    end subroutine

    subroutine use_shared_pointer()
        integer(MPI_OFFSET_KIND) :: position

        call MPI_File_write_ordered(file, mine(:, 1), n, MPI_INTEGER, status, e)
        call MPI_File_write_shared(file, mine(:, 2), n, MPI_INTEGER, status, e)
        call publish()
        call MPI_File_get_position_shared(file, position, e)
        call expect(position == at(2) * ranks * int_bytes, 'get_position_shared')
        call MPI_Barrier(MPI_COMM_WORLD, e)
        call MPI_File_seek_shared(file, at(0), MPI_SEEK_SET, e)
        call MPI_File_read_ordered(file, got, n, MPI_INTEGER, status, e)
        call expect_part(1, 'read_ordered')
        call MPI_Barrier(MPI_COMM_WORLD, e)
        call MPI_File_set_size(file, at(0), e)
    end subroutine

    subroutine set_view()
        HANDLE(MPI_Datatype) :: turns, etype, filetype
        integer(MPI_ADDRESS_KIND) :: bound, extent
        integer(MPI_OFFSET_KIND) :: offset
        character(MPI_MAX_DATAREP_STRING) :: representation

        bound = 0
        extent = ranks * int_bytes
        offset = rank * int_bytes
        call MPI_Type_create_resized(MPI_INTEGER, bound, extent, turns, e)
        call MPI_Type_commit(turns, e)
        call MPI_File_set_view(file, offset, MPI_INTEGER, turns, 'native', MPI_INFO_NULL, e)
        call MPI_Type_free(turns, e)

        call MPI_File_get_view(file, offset, etype, filetype, representation, e)
        call MPI_Type_get_extent(filetype, bound, extent, e)
        call MPI_Type_free(filetype, e)
        call expect(offset == rank * int_bytes .and. extent == ranks * int_bytes, 'get_view')
        call expect(etype == MPI_INTEGER .and. representation == 'native', 'get_view')
        call MPI_File_get_byte_offset(file, at(1), offset, e)
        call expect(offset == mine(1, 1) * int_bytes, 'get_byte_offset')
    end subroutine

    subroutine write_every_way()
        integer(MPI_OFFSET_KIND) :: offset

        call MPI_File_write(file, mine(:, 0), n, MPI_INTEGER, status, e)
        call MPI_File_write_all(file, mine(:, 1), n, MPI_INTEGER, status, e)
        call MPI_File_iwrite(file, mine(:, 2), n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call MPI_File_iwrite_all(file, mine(:, 3), n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call MPI_File_write_all_begin(file, mine(:, 4), n, MPI_INTEGER, e)
        call MPI_File_write_all_end(file, mine(:, 4), status, e)
        call MPI_File_write_at(file, at(5), mine(:, 5), n, MPI_INTEGER, status, e)
        call MPI_File_write_at_all(file, at(6), mine(:, 6), n, MPI_INTEGER, status, e)
        call MPI_File_iwrite_at(file, at(7), mine(:, 7), n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call MPI_File_iwrite_at_all(file, at(8), mine(:, 8), n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call MPI_File_write_at_all_begin(file, at(9), mine(:, 9), n, MPI_INTEGER, e)
        call MPI_File_write_at_all_end(file, mine(:, 9), status, e)

        call MPI_File_get_position(file, offset, e)
        call expect(offset == at(5), 'get_position')
        call publish()
        call MPI_File_get_size(file, offset, e)
        call expect(offset == at(parts) * ranks * int_bytes, 'get_size')
    end subroutine

    subroutine read_every_way()
        call MPI_File_seek(file, -at(parts), MPI_SEEK_END, e)
        call MPI_File_read(file, got, n, MPI_INTEGER, status, e)
        call expect_part(0, 'read')
        call MPI_File_read_all(file, got, n, MPI_INTEGER, status, e)
        call expect_part(1, 'read_all')
        call MPI_File_iread(file, got, n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call expect_part(2, 'iread')
        call MPI_File_iread_all(file, got, n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call expect_part(3, 'iread_all')
        call MPI_File_read_all_begin(file, got, n, MPI_INTEGER, e)
        call MPI_File_read_all_end(file, got, status, e)
        call expect_part(4, 'read_all_begin')
        call MPI_File_read_at(file, at(5), got, n, MPI_INTEGER, status, e)
        call expect_part(5, 'read_at')
        call MPI_File_read_at_all(file, at(6), got, n, MPI_INTEGER, status, e)
        call expect_part(6, 'read_at_all')
        call MPI_File_iread_at(file, at(7), got, n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call expect_part(7, 'iread_at')
        call MPI_File_iread_at_all(file, at(8), got, n, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        call expect_part(8, 'iread_at_all')
        call MPI_File_read_at_all_begin(file, at(9), got, n, MPI_INTEGER, e)
        call MPI_File_read_at_all_end(file, got, status, e)
        call expect_part(9, 'read_at_all_begin')
    end subroutine
end program
