// The file in which a project names its versions, in the words that --with takes.
#ifndef PROJECT_PIN_H
#define PROJECT_PIN_H

#include "releases/store/store.h"

#define PIN_NAME ".cudnnctl-version"

// An absent file has none.
MUST_CHECK bool pin_read(Context *ctx, const char *path, StringList *words);
// The same, but returns the failure unrecorded. `words` has those that came before it.
Error pin_try_read(Context *ctx, const char *path, StringList *words);
// The text of a pin with `words`, in which `word` replaces the one for the same product.
const char *pin_text(Context *ctx, StringList words, const char *word);
bool word_is_cuda(const char *word);

#endif
