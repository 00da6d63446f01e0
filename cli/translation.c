#include "translation.h"

static const cudnnctl_request *speaker;

void speak_as(const cudnnctl_request *request) {
    speaker = request;
}

const char *spoken(const char *context, const char *text) {
    return cudnnctl_translate(speaker, context, text);
}

const char *spoken_plural(const char *one, const char *many, size_t count) {
    return cudnnctl_translate_plural(speaker, one, many, count);
}
