# The target `dependencies`. Static copies start faster and cannot be displaced by a broken LD_LIBRARY_PATH,
# which is what our users have.
add_library(dependencies INTERFACE)

function(look_for name)
  if(CUDNNCTL_STATIC)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${ARGN})
  else()
    find_library(${name}_LIBRARY NAMES ${name} ${ARGN})
  endif()
endfunction()

function(depend_on name)
  look_for(${name} ${ARGN} REQUIRED)
  target_link_libraries(dependencies INTERFACE "${${name}_LIBRARY}")
endfunction()

set(headers archive.h jansson.h lzma.h zlib.h)
if(NOT WIN32)
  list(APPEND headers curl/curl.h) # the library is opened only to download
endif()
foreach(header IN LISTS headers)
  find_path(${header}_FOLDER ${header} REQUIRED)
  target_include_directories(dependencies SYSTEM INTERFACE "${${header}_FOLDER}")
endforeach()

foreach(name archive jansson lzma z)
  depend_on(${name})
endforeach()

find_path(isal_FOLDER isa-l/igzip_lib.h)
look_for(isal)
if(CUDNNCTL_ISAL AND isal_FOLDER AND isal_LIBRARY)
  set(unused_inflater zlib)
  target_include_directories(dependencies SYSTEM INTERFACE "${isal_FOLDER}")
  depend_on(isal)
else()
  set(unused_inflater isal)
  message(STATUS "Inflating with zlib; ISA-L would be faster")
endif()

if(WIN32)
  target_compile_definitions(dependencies INTERFACE LIBARCHIVE_STATIC LZMA_API_STATIC)
else()
  depend_on(crypto)
  if(CUDNNCTL_STATIC)
    # What the distribution's libarchive.a refers to. The last two are LGPL, and stay shared.
    foreach(name zstd lz4 bz2)
      depend_on(${name})
    endforeach()
    target_link_libraries(dependencies INTERFACE -Wl,--as-needed nettle acl)
  endif()
  target_link_libraries(dependencies INTERFACE ${CMAKE_DL_LIBS} -pthread)
endif()
