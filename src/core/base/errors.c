#include "core/base/errors.h"

const char *error_code_name(ErrorCode code) {
#define ERROR_NAME(constant, name) [constant] = (name),
    static const char *const names[] = {ERROR_CODES(ERROR_NAME)};
#undef ERROR_NAME
    return names[code];
}
