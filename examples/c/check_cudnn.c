// An application that checks its own cuDNN at start, and tells its user the cause instead of "error 126".
#include <cudnnctl.h>

#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define LOAD_CUDNN() LoadLibraryA("cudnn64_9.dll")
#else
#include <dlfcn.h>
#define LOAD_CUDNN() dlopen("libcudnn.so.9", RTLD_NOW)
#endif

static const char *text_of(const cudnnctl_value *object, const char *key) {
    const char *text = cudnnctl_text(cudnnctl_member(object, key));
    return text ? text : "";
}

// Reads files only, and so is safe where loading cuDNN would abort the process. Returns how many errors it printed.
static int report_errors(void) {
    cudnnctl_request *request = cudnnctl_request_new();
    cudnnctl_result *result =
        cudnnctl_set_own_target(request) && cudnnctl_set_language(request, "auto") ? cudnnctl_doctor(request) : NULL;
    const cudnnctl_value *findings = cudnnctl_member(cudnnctl_result_value(result), "findings");
    int errors = 0;
    for (size_t i = 0; i < cudnnctl_count(findings); i++) {
        const cudnnctl_value *finding = cudnnctl_item(findings, i);
        if (strcmp(text_of(finding, "severity"), "error") == 0) {
            printf("%s [%s]\n  fix: %s\n", text_of(finding, "message"), text_of(finding, "code"),
                   text_of(finding, "fix"));
            errors++;
        }
    }
    cudnnctl_result_free(result);
    cudnnctl_request_free(request);
    return errors;
}

int main(void) {
    if (report_errors()) {
        return 1;
    }
    int loaded = LOAD_CUDNN() != NULL;
    puts(loaded ? "cuDNN is loaded" : "cuDNN did not load, and its files do not show why");
    return !loaded;
}
