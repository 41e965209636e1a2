! The part of tenfold/c_api.h that loads and runs, for Fortran 2008.
module tenfold
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: tenfold_ok = 0
  integer(c_int), parameter :: tenfold_bool = 1, tenfold_int32 = 2, tenfold_int64 = 3, &
    tenfold_float32 = 4, tenfold_float64 = 5, tenfold_complex64 = 6, tenfold_complex128 = 7, &
    tenfold_int8 = 8, tenfold_int16 = 9, tenfold_uint8 = 10, tenfold_uint16 = 11, &
    tenfold_uint32 = 12, tenfold_uint64 = 13, tenfold_float16 = 14, tenfold_bfloat16 = 15

  type, bind(c) :: tenfold_buffer
    type(c_ptr) :: data
    integer(c_size_t) :: size
    integer(c_int) :: dtype
  end type

  interface
    integer(c_int) function tenfold_load_executable(path, executable) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: executable
    end function

    integer(c_int) function tenfold_make_workspace(executable, sizes, size_count, threads, &
                                                   workspace) bind(c)
      import
      type(c_ptr), value :: executable
      integer(c_int64_t), intent(in) :: sizes(*)
      integer(c_size_t), value :: size_count
      integer(c_int), value :: threads
      type(c_ptr), intent(out) :: workspace
    end function

    integer(c_int) function tenfold_run(workspace, inputs, input_count, outputs, output_count) &
      bind(c)
      import
      type(c_ptr), value :: workspace
      type(tenfold_buffer), intent(in) :: inputs(*), outputs(*)
      integer(c_size_t), value :: input_count, output_count
    end function

    subroutine tenfold_free_workspace(workspace) bind(c)
      import
      type(c_ptr), value :: workspace
    end subroutine

    subroutine tenfold_free_executable(executable) bind(c)
      import
      type(c_ptr), value :: executable
    end subroutine
  end interface

contains

  function tenfold_message() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    type(c_ptr) :: address
    integer :: i
    interface
      type(c_ptr) function tenfold_error_message() bind(c)
        import
      end function
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface

    address = tenfold_error_message()
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end function
end module
