// Text that the user hands over without a file.
#ifndef CORE_OS_INPUT_H
#define CORE_OS_INPUT_H

#include "core/base/bytes.h"

// Up to `limit` bytes of standard input.
Bytes os_read_input(Context *ctx, size_t limit);
// UTF-8. Fails when there is no clipboard to ask.
const char *os_clipboard_text(Context *ctx);

#endif
