// The file in which a project names its versions, in the words that --with takes.
#ifndef RELEASES_STORE_PIN_H
#define RELEASES_STORE_PIN_H

#include "core/base/list.h"
#include "core/base/version.h"

#define PIN_NAME ".cudnnctl-version"

// "9.5.0.50+cuda12" or "cuda@12.6.3"
const char *pin_word(Context *ctx, Version cudnn, Version cuda);
// An absent file has none.
MUST_CHECK bool pin_read(Context *ctx, const char *path, List *words);
// The text of a pin with `words`, in which `word` replaces the one for the same product.
const char *pin_text(Context *ctx, List words, const char *word);
bool word_is_cuda(const char *word);

#endif
