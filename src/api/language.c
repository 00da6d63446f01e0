// Which language a request's sentences are in, and the same catalogues for a front end.
#include "api/request.h"
#include "core/base/format.h"
#include "core/os/system.h"
#include "cudnnctl.h"

static const char *system_locale(Context *ctx) {
    EACH (const char, variable, str_split(ctx, "CUDNNCTL_LANG LC_ALL LANGUAGE LC_MESSAGES LANG", " ")) {
        if (os_variable(ctx, variable)) {
            return os_variable(ctx, variable);
        }
    }
    return os_display_language(ctx);
}

typedef struct {
    Context ctx;
    cudnnctl_request *request;
} Choice;

static void follow_system(void *argument) {
    Choice *choice = argument;
    choice->request->language = language_of_locale(system_locale(&choice->ctx));
}

int cudnnctl_set_language(cudnnctl_request *request, const char *name) {
    if (!request) {
        return false;
    }
    if (str_match(name, "auto")) {
        Choice choice = {.request = request};
        bool followed = memory_guard(follow_system, &choice);
        ctx_release_guarded(&choice.ctx);
        request->lost_option |= !followed;
        return followed;
    }

    const Language *language = language_of_locale(name);
    if (!language && !str_match(name, "en|en_*|en-*|english")) {
        return false;
    }
    request->language = language;
    return true;
}

static const Language *language_of(const cudnnctl_request *request) {
    return request ? request->language : NULL;
}

const char *cudnnctl_phrase(const cudnnctl_request *request, const char *english) {
    return str_or(catalogue_text_in_any_context(language_of(request), english), english);
}

const char *cudnnctl_translate(const cudnnctl_request *request, const char *context, const char *english) {
    return str_or(catalogue_text(language_of(request), context, english), english);
}

const char *cudnnctl_translate_plural(const cudnnctl_request *request, const char *one, const char *many,
                                      size_t count) {
    return str_or(catalogue_plural(language_of(request), NULL, one, (unsigned long)count), count == 1 ? one : many);
}

int cudnnctl_format(char *buffer, size_t size, const char *format, va_list arguments) {
    return format_into(buffer, size, format, arguments);
}
