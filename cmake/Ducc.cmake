# Finds the source of ducc's FFT, which neither Debian nor a wheel provides as headers.

set(TENFOLD_DUCC_DIR "" CACHE PATH "The src folder of ducc 0.42, for a build that fetches nothing")

# Unpacks the pinned source distribution, and copies to `folder` only the files that are offered
# under the BSD licence, so that a build cannot use the rest, which are under the GPL.
function(tenfold_fetch_ducc requirements folder)
  set(download ${folder}-download)
  file(REMOVE_RECURSE ${download} ${folder})
  execute_process(
    COMMAND ${Python_EXECUTABLE} -m pip download --quiet --disable-pip-version-check --no-deps
            --no-build-isolation --requirement ${requirements} --dest ${download}
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch ducc0: run ./dev setup, or set TENFOLD_DUCC_DIR")
  endif()
  file(GLOB archive ${download}/*.tar.gz)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${download})
  file(GLOB unpacked ${download}/*/src)
  file(GLOB_RECURSE files RELATIVE ${unpacked} ${unpacked}/*)
  foreach(file ${files})
    file(STRINGS ${unpacked}/${file} licence REGEX "SPDX-License-Identifier: BSD-3-Clause")
    if(licence)
      cmake_path(GET file PARENT_PATH parent)
      file(COPY ${unpacked}/${file} DESTINATION ${folder}/${parent})
    endif()
  endforeach()
  file(REMOVE_RECURSE ${download})
  file(COPY_FILE ${requirements} ${folder}/fetched.txt)
endfunction()

set(TENFOLD_DUCC_INCLUDE_DIR ${TENFOLD_DUCC_DIR})
if(NOT TENFOLD_DUCC_DIR)
  set(TENFOLD_DUCC_INCLUDE_DIR ${PROJECT_BINARY_DIR}/ducc)
  set(requirements ${PROJECT_SOURCE_DIR}/requirements-sources.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${requirements})
  execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${requirements}
                          ${TENFOLD_DUCC_INCLUDE_DIR}/fetched.txt RESULT_VARIABLE is_stale)
  if(is_stale)
    tenfold_fetch_ducc(${requirements} ${TENFOLD_DUCC_INCLUDE_DIR})
  endif()
endif()

# The notice is the comments with which a file starts.
file(READ ${TENFOLD_DUCC_INCLUDE_DIR}/ducc0/fft/fft1d_impl.h notice LIMIT 4000)
string(FIND "${notice}" "#ifndef" notice_length)
string(SUBSTRING "${notice}" 0 ${notice_length} notice)
file(WRITE ${PROJECT_BINARY_DIR}/ducc.txt "${notice}")
install(FILES ${PROJECT_BINARY_DIR}/ducc.txt
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences COMPONENT libraries)
