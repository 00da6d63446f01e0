#include "core/catalog/drivers.h"
#include "core/catalog/libraries.h"
#include "core/catalog/releases.h"
#include "releases/archive/origin.h"
#include "units.h"

static Fit fit(Context *ctx, const char *cudnn, const char *variant, const char *cuda) {
    return release_fit(ctx, version_parse(cudnn), version_parse(variant), version_parse(cuda));
}

static void builds_fit_the_right_cuda(void **state) {
    Context *ctx = *state;
    assert_int_equal(fit(ctx, "8.2.1.32", "11.3", "11.0"), FIT_TESTED);
    assert_int_equal(fit(ctx, "8.2.1.32", "11.3", "11.6"), FIT_SHOULD_WORK);
    assert_int_equal(fit(ctx, "8.2.1.32", "11.3", "12.0"), FIT_NO);
    assert_int_equal(fit(ctx, "8.0.3.33", "10.1", "10.1"), FIT_TESTED);
    assert_int_equal(fit(ctx, "8.0.3.33", "10.1", "10.2"), FIT_NO);
    assert_int_equal(fit(ctx, "8.0.3.33", "10", "10.2"), FIT_UNKNOWN);
    assert_int_equal(fit(ctx, "8.6.0.163", "10", "10.1"), FIT_NO);
    assert_int_equal(fit(ctx, "9.99.0", "14", "14.2"), FIT_SHOULD_WORK);
    assert_int_equal(fit(ctx, "9.5.0", "", "12.4"), FIT_UNKNOWN);
}

static void official_files_are_known_by_hash_and_by_name(void **state) {
    Context *ctx = *state;
    const Row *row = official_by_hash(ctx, "2c7cf19fa6ffd923e4f12472b6e7bd33144bda7e9553cc54a491afa8f4d4df38");
    assert_string_equal(cell(row, "file"), "cudnn-windows-x86_64-9.5.0.50_cuda12-archive.zip");
    assert_ptr_equal(official_by_name(ctx, "cuDNN-windows-x86-64-9.5.0.50-cuda12-archive (2).ZIP"), row);
    assert_null(official_by_name(ctx, "cudnn-11.3-windows-x64-v8.2.1.32.rar"));
}

static void every_official_name_reads_as_its_row(void **state) {
    Context *ctx = *state;
    RowList rows = table_rows(ctx, "archives.tsv");
    assert_true(rows.count > 700);
    EACH (const Row, row, rows) {
        NameClaims claims = name_claims(ctx, cell(row, "file"));
        assert_string_equal(version_text(ctx, claims.cudnn), cell(row, "cudnn"));
        assert_true(version_agrees(claims.cuda, version_parse(cell(row, "cuda"))));
        assert_true(platform_equal(claims.platform, platform_parse(cell(row, "platform"))));
    }
}

static void parts_depend_on_the_release(void **state) {
    Context *ctx = *state;
    StringList eight =
        str_split(ctx, "cudnn graph ops cnn adv heuristic engines_precompiled engines_runtime_compiled", " ");
    assert_int_equal(missing_parts(ctx, version_parse("9.20.0"), eight).count, 0);
    assert_string_equal(str_join(ctx, missing_parts(ctx, version_parse("9.24.0"), eight), " "),
                        "engines_tensor_ir ext");
    assert_int_equal(
        missing_parts(ctx, version_parse("9.10.2"), str_split(ctx, "cudnn graph engines_runtime_compiled", " ")).count,
        0);
    assert_int_equal(missing_parts(ctx, version_parse("7.6.5"), str_list(ctx, "cudnn")).count, 0);
    assert_int_equal(part_name_parse(ctx, "cudnn64_9.dll:stream").role, ROLE_NONE);
    assert_string_equal(part_name_parse(ctx, "CUDNN_OPS_INFER64_8.DLL").part, "ops_infer");
}

static void zlibwapi_is_needed_from_8_3_to_8_9_3(void **state) {
    Context *ctx = *state;
    assert_false(release_needs_zlibwapi(ctx, version_parse("8.2.4")));
    assert_true(release_needs_zlibwapi(ctx, version_parse("8.3.0")));
    assert_true(release_needs_zlibwapi(ctx, version_parse("8.9.3")));
    assert_false(release_needs_zlibwapi(ctx, version_parse("8.9.4")));
    assert_false(release_needs_zlibwapi(ctx, version_parse("9.1.0")));
}

static void invented_names_get_the_real_one(void **state) {
    Context *ctx = *state;
    assert_string_equal(library_real_name(ctx, "cudnn_ops_infer64_9.dll", SYSTEM_WINDOWS), "cudnn_ops64_9.dll");
    assert_string_equal(library_real_name(ctx, "cudnn_cnn64_8.dll", SYSTEM_WINDOWS), "cudnn_cnn_infer64_8.dll");
    assert_string_equal(library_real_name(ctx, "cudnn_ops_infer64_7.dll", SYSTEM_WINDOWS), "cudnn64_7.dll");
    assert_string_equal(library_real_name(ctx, "cudart64_118.dll", SYSTEM_WINDOWS), "cudart64_110.dll");
    assert_string_equal(library_real_name(ctx, "cudnn64_9.dll", SYSTEM_LINUX), "libcudnn.so.9");
    assert_null(library_real_name(ctx, "cudnn_ops64_9.dll", SYSTEM_WINDOWS));
    assert_null(library_real_name(ctx, "cublas64_12.dll", SYSTEM_WINDOWS));
}

static void drivers_have_ceilings_and_floors(void **state) {
    Context *ctx = *state;
    assert_string_equal(version_text(ctx, driver_cuda_ceiling(ctx, version_parse("551.86"))), "12.4");
    assert_string_equal(cuda_minimum_driver(ctx, version_parse("12.6"), SYSTEM_WINDOWS), "527.41");
    assert_string_equal(cuda_minimum_driver(ctx, version_parse("12"), SYSTEM_LINUX), "525.60.13");
    assert_string_equal(version_text(ctx, release_oldest_gpu(ctx, version_parse("9.10.2"), version_parse("12"))),
                        "5.0");
    assert_string_equal(version_text(ctx, release_oldest_gpu(ctx, version_parse("9.99.0"), version_parse("12"))),
                        "7.5");
}

int run_catalog_tests(void) {
    const struct CMUnitTest tests[] = {UNIT(builds_fit_the_right_cuda),
                                       UNIT(official_files_are_known_by_hash_and_by_name),
                                       UNIT(every_official_name_reads_as_its_row),
                                       UNIT(parts_depend_on_the_release),
                                       UNIT(zlibwapi_is_needed_from_8_3_to_8_9_3),
                                       UNIT(invented_names_get_the_real_one),
                                       UNIT(drivers_have_ceilings_and_floors)};
    return cmocka_run_group_tests_name("catalog", tests, NULL, NULL);
}
