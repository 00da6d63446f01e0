// cmocka, and a context for each test.
#ifndef TESTS_UNIT_UNITS_H
#define TESTS_UNIT_UNITS_H

#include "core/base/context.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define UNIT(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

int open_context(void **state);
int close_context(void **state);

int run_base_tests(void);
int run_translation_tests(void);
int run_catalog_tests(void);
int run_binary_tests(void);
int run_request_tests(void);

#endif
