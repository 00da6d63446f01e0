# Every file in po/ is a language of the program.
find_program(MSGFMT msgfmt REQUIRED)
file(GLOB translations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/po/*.po")

# Makes the C file `output` of the .po files that follow.
function(compile_catalogues output)
  set(script "${PROJECT_SOURCE_DIR}/cmake/catalogues.cmake")
  add_custom_command(OUTPUT ${output}
    COMMAND "${CMAKE_COMMAND}" "-DMSGFMT=${MSGFMT}" "-DPO=${ARGN}" -DOUTPUT=${output} -P "${script}"
    DEPENDS ${ARGN} "${script}" VERBATIM)
  # Plural rules are copied as gettext's manual writes them, and Chinese does not look at the count.
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS "-Wno-parentheses;-Wno-unused-parameter;-Wno-sign-conversion")
endfunction()

compile_catalogues(catalogues.c ${translations})
target_sources(library PRIVATE catalogues.c)
