// What the changing operations share: the home, the place, and the way from a plan to a change.
#ifndef OPS_CHANGING_H
#define OPS_CHANGING_H

#include "journal/home.h"
#include "ops/operation.h"
#include "plan/plan.h"

// The user's home, or the machine's in an elevated step.
const Home *operation_home(Operation *op);
// Locks it and settles interrupted changes, unless this is a dry run.
MUST_CHECK bool open_home(Operation *op, const Home *home);
// Checks, confirms and applies the plan, and describes it in the result. A dry run stops after the checks.
MUST_CHECK bool carry_out(Operation *op, const Home *home, Plan *plan, bool already_confirmed);
// Offers to run cudnnctl with `arguments` as an administrator. `before` is the command that would have to precede it.
MUST_CHECK bool offer_elevation(Operation *op, const char *folder, List arguments, const char *before,
                                const char *alternative);
MUST_CHECK bool run_elevated(Operation *op, List arguments);

// Every target that --for or --toolkit could mean; none when neither is given.
MUST_CHECK bool find_places(Operation *op, Machine *machine, List *targets);
// Asks which one, or fails when it cannot.
const Target *choose_place(Operation *op, List targets, List releases);
// On a terminal, recommends a place and asks. NULL for none.
const Target *suggest_place(Operation *op, Machine *machine, const Release *release);
// The stored release that VERSION means, newest first among equals; `survey` may narrow the CUDA variant.
const Release *choose_release(Operation *op, List releases, const Survey *survey);
// The stored releases and toolkits that `wanted` and --cuda match, the best last; fails when there is none.
List find_releases(Operation *op, const char *store, const char *wanted);
// Fails, with the way to mend it, when a stored release has lost a file.
MUST_CHECK bool check_stored_copy(Context *ctx, const Release *release);

MUST_CHECK bool install_version(Operation *op, const Home *home, const char *wanted, Version cuda, List places);
MUST_CHECK bool place_on_search_path(Operation *op, const Home *home, const Release *release,
                                     const char *storing_command);
// Stores the release if it is staged, places it if there is a survey, and verifies the outcome.
// `storing_command` is the install that would store it; `use` has none.
MUST_CHECK bool store_and_place(Operation *op, const Home *home, const Release *release, const Survey *survey,
                                const char *storing_command);

#endif
