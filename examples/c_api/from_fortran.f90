! Runs a saved value and gradient of a function of one float64 vector, at (1, 2, 3).
program from_fortran
  use, intrinsic :: iso_fortran_env, only: error_unit
  use tenfold
  implicit none

  real(c_double), target :: x(3) = [1, 2, 3], value, gradient(3)
  type(tenfold_buffer) :: inputs(1), outputs(2)
  type(c_ptr) :: executable, workspace
  character(4096) :: path

  inputs(1) = tenfold_buffer(c_loc(x), 3, tenfold_float64)
  outputs(1) = tenfold_buffer(c_loc(value), 1, tenfold_float64)
  outputs(2) = tenfold_buffer(c_loc(gradient), 3, tenfold_float64)

  call get_command_argument(1, path)
  call check(tenfold_load_executable(trim(path)//c_null_char, executable))
  call check(tenfold_make_workspace(executable, [3_c_int64_t], 1_c_size_t, 1, workspace))
  call check(tenfold_run(workspace, inputs, 1_c_size_t, outputs, 2_c_size_t))
  print *, value, gradient
  call tenfold_free_workspace(workspace)
  call tenfold_free_executable(executable)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status

    if (status == tenfold_ok) return
    write (error_unit, '(a)') tenfold_message()
    stop 1
  end subroutine
end program
