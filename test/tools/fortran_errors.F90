! A handler that Fortran made hears of a failed write, blocking or not, once and with its file.
! The communicators keep their fatal handlers. The argument names a file that is always full.
module heard
#ifdef F08
  use mpi_f08
#define HANDLE(kind) type(kind)
#else
  use mpi
#define HANDLE(kind) integer
#endif
  implicit none
  HANDLE(MPI_File) :: file
  integer :: calls = 0
contains
  subroutine expect_full(code)
    integer, intent(in) :: code
    integer :: class, ignored

    call MPI_Error_class(code, class, ignored)
    if (class /= MPI_ERR_NO_SPACE) error stop 'the class is not MPI_ERR_NO_SPACE'
  end subroutine

  subroutine handler(failed, code)
    HANDLE(MPI_File) :: failed
    integer :: code

    call expect_full(code)
#ifndef CALLED_BY_MPICH
    if (failed /= file) error stop 'the handler got another file'
#endif
    calls = calls + 1
  end subroutine
end module

program fortran_errors
  use heard
  implicit none
  HANDLE(MPI_Errhandler) :: made
  HANDLE(MPI_Request) :: request
  integer, asynchronous :: values(100000) = 1
  integer(MPI_OFFSET_KIND), parameter :: start = 0
  character(4096) :: name
  integer :: code

  call MPI_Init(code)
  call get_command_argument(1, name)
  call MPI_File_open(MPI_COMM_WORLD, trim(name), MPI_MODE_WRONLY, MPI_INFO_NULL, file, code)
  if (code /= MPI_SUCCESS) error stop 'cannot open'
  call MPI_File_create_errhandler(handler, made, code)
  call MPI_File_set_errhandler(file, made, code)
  call MPI_Errhandler_free(made, code)

  call MPI_File_write_at(file, start, values, size(values), MPI_INTEGER, MPI_STATUS_IGNORE, code)
  call expect_full(code)
  if (calls /= 1) error stop 'a blocking call did not reach the handler once'

  call MPI_File_iwrite_at_all(file, start, values, size(values), MPI_INTEGER, request, code)
  if (code == MPI_SUCCESS) call MPI_Wait(request, MPI_STATUS_IGNORE, code)
  call expect_full(code)
  if (calls /= 2) error stop 'a request did not reach the handler once'

  call MPI_File_close(file, code)
  call MPI_Finalize(code)
end program
