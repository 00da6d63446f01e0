#include "core/binary/binary.h"

#include "core/binary/ld_cache.h"
#include "core/os/files.h"
#include "core/os/system.h"
#include "units.h"

enum { LARGEST = 32 * 1024 * 1024, HEADERS = 4096 };

static Bytes own_program(Context *ctx) {
    Bytes file;
    assert_true(read_head(ctx, os_own_program(ctx), LARGEST, &file));
    return file;
}

static void a_real_program_is_read(void **state) {
    Binary binary;
    binary_describe(*state, own_program(*state), &binary);
    assert_int_equal(binary.state, BINARY_WHOLE);
    assert_true(platform_equal(binary.platform, os_platform()));
    assert_false(binary.is_library);
    assert_true(str_in(binary.imports, "libc.so.6"));
}

static void every_short_prefix_is_damaged(void **state) {
    Bytes file = own_program(*state);
    for (size_t size = 0; size < HEADERS; size++) {
        Binary binary;
        binary_describe(*state, bytes_part(file, 0, size), &binary);
        assert_non_null(binary_fault(&binary));
    }
}

static void the_real_cache_has_libc(void **state) {
    Bytes cache;
    assert_true(read_head(*state, "/etc/ld.so.cache", LARGEST, &cache));
    assert_string_equal(path_name(list_at(ld_cache_find(*state, cache, "libc.so.6", os_platform().arch), 0)),
                        "libc.so.6");
    assert_int_equal(ld_cache_find(*state, bytes_part(cache, 0, 100), "libc.so.6", os_platform().arch).count, 0);
}

int run_binary_tests(void) {
    const struct CMUnitTest tests[] = {UNIT(a_real_program_is_read), UNIT(every_short_prefix_is_damaged),
                                       UNIT(the_real_cache_has_libc)};
    return cmocka_run_group_tests_name("binary", tests, NULL, NULL);
}
