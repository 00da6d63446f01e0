#include "units.h"

#include <stdlib.h>

int open_context(void **state) {
    *state = calloc(1, sizeof(Context));
    return *state == NULL;
}

int close_context(void **state) {
    ctx_release(*state);
    free(*state);
    return 0;
}

int main(void) {
    return run_base_tests() + run_translation_tests() + run_catalog_tests() + run_binary_tests() +
               run_request_tests() !=
           0;
}
