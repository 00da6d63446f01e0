#include "probe/child.h"

#include "cudnnctl.h"

static _Noreturn void run_child(Context *ctx, int argc, char **argv) {
    List instructions = {0};
    for (int i = 3; i < argc; i++) {
        list_add(ctx, &instructions, argv[i]);
    }
    os_child_prepare();
    if (str_equal(argv[2], "driver")) {
        child_query_driver(ctx);
    } else {
        child_follow(ctx, instructions);
    }
    child_say(ctx, "done", "");
    os_child_exit(0);
}

void cudnnctl_child_main(int argc, char **argv) {
    if (argc < 3 || !str_equal(argv[1], CHILD_ARGUMENT)) {
        return;
    }
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory)) {
        child_say_out_of_memory();
        os_child_exit(1);
    }
    run_child(&(Context){.out_of_memory = &out_of_memory}, argc, argv);
}
