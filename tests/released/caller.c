// What release 0.1.0's header promises beyond its two examples. The argument is a folder with cuDNN 7.6.5.
#include <cudnnctl.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(int holds, const char *condition) {
    if (!holds) {
        printf("no longer true: %s\n", condition);
        exit(1);
    }
}

static const cudnnctl_value *member(const cudnnctl_result *result, const char *key) {
    return cudnnctl_member(cudnnctl_result_value(result), key);
}

static int has_text(const cudnnctl_value *object, const char *key, const char *expected) {
    const char *text = cudnnctl_text(cudnnctl_member(object, key));
    return text && strcmp(text, expected) == 0;
}

static size_t stored_count(void) {
    cudnnctl_request *request = cudnnctl_request_new();
    cudnnctl_result *result = cudnnctl_list(request);
    size_t count = cudnnctl_count(member(result, "versions"));
    cudnnctl_result_free(result);
    cudnnctl_request_free(request);
    return count;
}

static int answer(void *user, const cudnnctl_value *question) {
    REQUIRE(cudnnctl_text(cudnnctl_member(question, "text")) != NULL);
    return *(const int *)user;
}

static void check_nulls(void) {
    REQUIRE(!cudnnctl_set(NULL, "yes", ""));
    REQUIRE(cudnnctl_result_status(NULL) == CUDNNCTL_PROBLEM);
    REQUIRE(!cudnnctl_result_json(NULL) && !cudnnctl_result_value(NULL));
    REQUIRE(!cudnnctl_member(NULL, "key") && !cudnnctl_item(NULL, 0) && !cudnnctl_text(NULL));
    REQUIRE(!cudnnctl_count(NULL) && !cudnnctl_number(NULL) && !cudnnctl_is_true(NULL));
}

static void check_values(void) {
    cudnnctl_result *result = cudnnctl_usage_error("a message", "a hint");
    REQUIRE(cudnnctl_result_status(result) == CUDNNCTL_USAGE);
    REQUIRE(has_text(member(result, "error"), "code", "usage"));
    REQUIRE(has_text(member(result, "error"), "hint", "a hint"));
    REQUIRE(cudnnctl_number(member(result, "schema")) == 1);
    REQUIRE(cudnnctl_decimal(member(result, "schema")) == 1.0);
    REQUIRE(!cudnnctl_text(member(result, "schema")));
    cudnnctl_result_free(result);
}

static void check_explaining(void) {
    cudnnctl_request *request = cudnnctl_request_new();
    REQUIRE(cudnnctl_set_language(request, "zh") && !cudnnctl_set_language(request, "no such language"));
    REQUIRE(strcmp(cudnnctl_phrase(request, "no such phrase"), "no such phrase") == 0);
    REQUIRE(cudnnctl_set(request, "text", "Could not locate zlibwapi.dll") && cudnnctl_set(request, "log-only", ""));

    cudnnctl_result *result = cudnnctl_explain(request);
    REQUIRE(has_text(cudnnctl_item(member(result, "causes"), 0), "code", "zlibwapi-missing"));
    cudnnctl_result_free(result);
    cudnnctl_request_free(request);
}

static void check_installing(const char *folder) {
    cudnnctl_request *request = cudnnctl_request_new();
    REQUIRE(cudnnctl_set(request, "argument", folder));
    // An unknown option is ignored, and any value sets a flag.
    REQUIRE(cudnnctl_set(request, "no-such-option", "1"));
    REQUIRE(cudnnctl_set(request, "yes", "false") && cudnnctl_set(request, "no-verify", "0"));

    cudnnctl_result *result = cudnnctl_install(request);
    REQUIRE(cudnnctl_result_status(result) == CUDNNCTL_FINE && cudnnctl_is_true(member(result, "changed")));
    REQUIRE(has_text(member(result, "release"), "cudnn", "7.6.5"));
    cudnnctl_result_free(result);
    cudnnctl_request_free(request);
}

static void check_asking(void) {
    cudnnctl_request *request = cudnnctl_request_new();
    REQUIRE(cudnnctl_set(request, "argument", "7"));
    cudnnctl_result_free(cudnnctl_remove(request));
    REQUIRE(stored_count() == 1);

    int choice = -1;
    cudnnctl_set_callbacks(request, NULL, answer, &choice);
    cudnnctl_result *result = cudnnctl_remove(request);
    REQUIRE(has_text(member(result, "error"), "code", "cancelled") && stored_count() == 1);
    cudnnctl_result_free(result);

    choice = 0;
    cudnnctl_result_free(cudnnctl_remove(request));
    REQUIRE(stored_count() == 0);
    cudnnctl_request_free(request);
}

static void check_interrupting(const char *folder) {
    cudnnctl_request *request = cudnnctl_request_new();
    REQUIRE(cudnnctl_set(request, "argument", folder) && cudnnctl_set(request, "yes", ""));
    cudnnctl_interrupt(request);

    cudnnctl_result *result = cudnnctl_install(request);
    REQUIRE(has_text(member(result, "error"), "code", "interrupted") && stored_count() == 0);
    cudnnctl_result_free(result);
    cudnnctl_request_free(request);
}

int main(int argc, char **argv) {
    cudnnctl_child_main(argc, argv);
    check_nulls();
    check_values();
    check_explaining();
    check_installing(argv[1]);
    check_asking();
    check_interrupting(argv[1]);
    return 0;
}
