// Prints how the system takes addresses apart. Usage: addresses BASE REFERENCE...
#include "core/base/str.h"
#include "core/os/url.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Context ctx = {0};
    for (int i = 2; i < argc; i++) {
        const char *resolved = url_resolve(&ctx, argv[1], argv[i]);
        Url url = url_parse(&ctx, resolved);
        printf("%s\t%d\t%s\t%d\t%s\t%s\t%s\n", url_shown(&ctx, resolved), url.secure, str_or(url.host, ""), url.port,
               str_or(url.path, ""), str_or(url.user, ""), str_or(url.password, ""));
    }
    ctx_release(&ctx);
    return 0;
}
