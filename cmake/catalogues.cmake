# Writes OUTPUT, a C file that holds each of the files PO as MSGFMT compiles it. See src/core/base/translation.h.
function(read_header field default result)
  set(${result} "${default}" PARENT_SCOPE)
  if(header MATCHES "\"${field}: *([^\"]*)\"")
    string(REGEX REPLACE "\\\\n$" "" value "${CMAKE_MATCH_1}")
    set(${result} "${value}" PARENT_SCOPE)
  endif()
endfunction()

set(definitions "")
set(entries "")
set(names "en")
list(SORT PO COMPARE FILE_BASENAME)
foreach(po IN LISTS PO)
  cmake_path(GET po STEM locale)
  string(MAKE_C_IDENTIFIER "${locale}" symbol)
  execute_process(COMMAND "${MSGFMT}" --check --endianness=little --no-hash -o "${OUTPUT}.mo" "${po}" COMMAND_ERROR_IS_FATAL ANY)
  file(READ "${OUTPUT}.mo" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")

  # Editors wrap a long field over several quoted lines.
  file(READ "${po}" header LIMIT 8192)
  string(REGEX REPLACE "([^\\\\].|\\\\[^n])\"\r?\n\"" "\\1" header "${header}")
  read_header(X-Name "${locale}" name)
  read_header(X-Also-For "" also)
  read_header(X-Not-For "" except)
  read_header(Plural-Forms "" forms)
  if(NOT forms MATCHES "plural *=([^;]+)")
    message(FATAL_ERROR "${po} has no Plural-Forms in its header; docs/translating.md has an example")
  endif()
  # The rule is written in C, and msgfmt has checked it.
  string(APPEND definitions "static unsigned long ${symbol}_plural(unsigned long n) { return ${CMAKE_MATCH_1}; }\n")
  # Not const: among the read-only strings of a program that links us, a sentence that ends in a DLL's name would
  # read as a library that the program loads.
  string(APPEND definitions "static unsigned char ${symbol}_catalogue[] = {${bytes}};\n")

  # Windows writes pt_BR as pt-BR. Prepending puts pt_BR before pt.
  string(REPLACE "_" "?" stem "${name}")
  set(locales "${stem}|${stem}_*|${stem}-*|${stem}.*|${stem}:*|${also}")
  string(PREPEND entries "    {\"${name}\", \"${locales}\", \"${except}\", ${symbol}_catalogue, ${symbol}_plural},\n")
  if(NOT name STREQUAL "pseudo")
    string(APPEND names "|${name}")
  endif()
endforeach()
file(WRITE "${OUTPUT}" "#include \"core/base/translation.h\"\n${definitions}const Language languages[] = {\n${entries}    {0},\n};\n"
  "const char language_names[] = \"${names}\";\n")
