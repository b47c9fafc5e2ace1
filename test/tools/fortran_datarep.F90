! A representation that Fortran registers: each integer is stored with the extra state added.
! The file then counts up from 0. It is never read.
module shifted
#ifdef F08
  use mpi_f08
#define HANDLE(kind) type(kind)
#else
  use mpi
#define HANDLE(kind) integer
#endif
  use, intrinsic :: iso_c_binding
  implicit none
contains
  subroutine extent(datatype, bytes, shift, code)
    HANDLE(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: bytes, shift
    integer :: code

    bytes = 4
    code = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER .and. shift == 7)
  end subroutine

  subroutine to_file(memory, datatype, count, packed, position, shift, code)
    type(c_ptr), value :: memory, packed
    HANDLE(MPI_Datatype) :: datatype
    integer :: count, code
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: shift
    integer, pointer :: from(:), to(:)

    call c_f_pointer(memory, from, [position + count])
    call c_f_pointer(packed, to, [count])
    to = from(position + 1:) + int(shift)
    code = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine
end module

program fortran_datarep
  use shifted
  implicit none
  HANDLE(MPI_File) :: file
  integer(MPI_ADDRESS_KIND) :: shift = 7
  integer(MPI_OFFSET_KIND), parameter :: start = 0
  character(4096) :: name
  integer :: code, i, values(100)

  call MPI_Init(code)
  call get_command_argument(1, name)
  call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, code)
  call MPI_Register_datarep('shifted', to_file, to_file, extent, shift, code)
#ifndef STATE_BY_ADDRESS
  shift = 0
#endif
  values = [(i - 7, i = 0, 99)]
  call MPI_File_open(MPI_COMM_WORLD, trim(name), MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, code)
  call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL, code)
  call MPI_File_write(file, values, size(values), MPI_INTEGER, MPI_STATUS_IGNORE, code)
  call MPI_File_close(file, code)
  call MPI_Finalize(code)
end program
