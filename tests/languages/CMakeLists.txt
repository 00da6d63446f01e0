# The program once more, with two more files beside those of po/: Polish, and the pseudo-language.
find_package(Python3 COMPONENTS Interpreter REQUIRED)
set(script "${PROJECT_SOURCE_DIR}/scripts/translations.py")
set(pseudo "${CMAKE_CURRENT_BINARY_DIR}/pseudo.po")
add_custom_command(OUTPUT "${pseudo}" COMMAND Python3::Interpreter "${script}" pseudo "${pseudo}"
  DEPENDS "${script}" ${translations} VERBATIM)
list(FILTER translations EXCLUDE REGEX "/pl\\.po$")
compile_catalogues(catalogues.c ${translations} "${CMAKE_CURRENT_SOURCE_DIR}/pl.po" "${pseudo}")

# The linker takes these catalogues, and then has no need of the library's.
add_library(test_catalogues OBJECT catalogues.c)
target_include_directories(test_catalogues PRIVATE "${PROJECT_SOURCE_DIR}/src")
add_executable(cudnnctl-languages)
target_link_libraries(cudnnctl-languages PRIVATE test_catalogues commands)
set_target_properties(cudnnctl-languages PROPERTIES OUTPUT_NAME cudnnctl)
if(WIN32)
  target_sources(cudnnctl-languages PRIVATE "${PROJECT_BINARY_DIR}/cudnnctl.rc")
  target_include_directories(cudnnctl-languages PRIVATE "${PROJECT_BINARY_DIR}")
endif()
