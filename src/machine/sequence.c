#include "machine/sequence.h"

void add_action(Context *ctx, List *actions, Action action) {
    if (!action.subject) {
        return;
    }
    Action *copy = NEW(ctx, Action);
    *copy = action;
    list_add(ctx, actions, copy);
}
