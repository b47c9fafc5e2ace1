! Writes a vector that is dealt round robin to the ranks, with a hint, and reads it back.
!
!     mpifort cyclic.f90 -o cyclic
!     mpiexec -n 4 ./cyclic oceanfs:/scratch/cyclic.dat
program cyclic
    use mpi_f08
    implicit none
    integer, parameter :: n = 50000
    integer(MPI_OFFSET_KIND), parameter :: start = 0
    integer(MPI_OFFSET_KIND) :: displacement
    integer :: written(n), read_back(n), rank, ranks, value_bytes, code, wrong, i
    character(4096) :: name
    character(MPI_MAX_INFO_VAL) :: driver
    logical :: found
    type(MPI_Datatype) :: my_turns
    type(MPI_File) :: file
    type(MPI_Info) :: info

    if (command_argument_count() /= 1) error stop 'Usage: cyclic FILE'
    call get_command_argument(1, name)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)

    ! Each element holds its place in the whole vector.
    written = [(i * ranks + rank, i = 0, n - 1)]
    read_back = -1
    call MPI_Type_vector(n, 1, ranks, MPI_INTEGER, my_turns)
    call MPI_Type_commit(my_turns)
    call MPI_Type_size(MPI_INTEGER, value_bytes)
    displacement = rank * value_bytes

    call MPI_Info_create(info)
    call MPI_Info_set(info, 'striping_unit', '65536')
    call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR, info, file, code)
    call MPI_Info_free(info)
    ! File errors are silent unless each call is checked, or they are made fatal.
    if (code /= MPI_SUCCESS) call MPI_Comm_call_errhandler(MPI_COMM_WORLD, code)
    call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)

    call MPI_File_set_view(file, displacement, MPI_INTEGER, my_turns, 'native', MPI_INFO_NULL)
    call MPI_File_write_at_all(file, start, written, n, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at_all(file, start, read_back, n, MPI_INTEGER, MPI_STATUS_IGNORE)

    call MPI_File_get_info(file, info)
    call MPI_Info_get(info, 'romio_filesystem_type', len(driver), driver, found)
    call MPI_Info_free(info)
    if (.not. found) driver = 'unknown'
    call MPI_File_close(file)
    call MPI_Type_free(my_turns)

    call MPI_Allreduce(count(read_back /= written), wrong, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    if (rank == 0) print '(2a / a, i0)', 'driver: ', trim(driver), 'wrong values: ', wrong
    call MPI_Finalize()
    if (wrong /= 0) error stop 1
end program cyclic
