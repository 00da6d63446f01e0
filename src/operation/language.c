// Which language a request's sentences are in.
#include "catalog/language.h"
#include "cudnnctl.h"
#include "operation/request.h"
#include "os/system.h"

// Traditional Chinese, and a terminal that does not take UTF-8, get English.
static bool names_simplified_chinese(const char *name) {
    return str_match(name, "zh|zh_*|zh-*|zh.*|zh:*|cn|chinese|中文") &&
           !str_match(name, "zh?TW*|zh?HK*|zh?MO*|zh?Hant*|*.GB*");
}

static bool system_speaks_chinese(Context *ctx) {
    EACH (const char, variable, str_split(ctx, "CUDNNCTL_LANG LC_ALL LANGUAGE LC_MESSAGES LANG", " ")) {
        if (os_variable(ctx, variable)) {
            return names_simplified_chinese(os_variable(ctx, variable));
        }
    }
    return names_simplified_chinese(os_display_language(ctx));
}

typedef struct {
    Context ctx;
    cudnnctl_request *request;
    const char *name;
} Choice;

static void choose_language(void *argument) {
    Choice *choice = argument;
    Context *ctx = &choice->ctx;
    bool is_chinese =
        str_match(choice->name, "auto") ? system_speaks_chinese(ctx) : names_simplified_chinese(choice->name);
    json_t *phrases = is_chinese ? language_phrases(ctx) : NULL;
    json_decref(choice->request->phrases);
    choice->request->phrases = phrases;
}

int cudnnctl_set_language(cudnnctl_request *request, const char *name) {
    if (!request || !(str_match(name, "auto|en|en_*|en-*|english") || names_simplified_chinese(name))) {
        return 0;
    }
    Choice choice = {.request = request, .name = name};
    bool chosen = memory_guard(choose_language, &choice);
    ctx_release_guarded(&choice.ctx);
    request->lost_option |= !chosen;
    return chosen;
}

const char *cudnnctl_phrase(const cudnnctl_request *request, const char *english) {
    return request && english ? str_or(get_text(request->phrases, english), english) : english;
}
