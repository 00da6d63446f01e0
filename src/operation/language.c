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

static bool choose_guarded(Context *ctx, cudnnctl_request *request, const char *name) {
    jmp_buf out_of_memory;
    ctx->out_of_memory = &out_of_memory;
    if (setjmp(out_of_memory)) {
        ctx->out_of_memory = NULL;
        return false;
    }
    json_t *phrases = (str_match(name, "auto") ? system_speaks_chinese(ctx) : names_simplified_chinese(name))
                          ? language_phrases(ctx)
                          : NULL;
    json_decref(request->phrases);
    request->phrases = phrases;
    ctx->out_of_memory = NULL;
    return true;
}

int cudnnctl_set_language(cudnnctl_request *request, const char *name) {
    Context ctx = {0};
    bool chosen = request && (str_match(name, "auto|en|en_*|en-*|english") || names_simplified_chinese(name)) &&
                  choose_guarded(&ctx, request, name);
    ctx_release(&ctx);
    return chosen;
}

const char *cudnnctl_phrase(const cudnnctl_request *request, const char *english) {
    return request && english ? str_or(get_text(request->phrases, english), english) : english;
}
