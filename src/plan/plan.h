// A change before it is made. Planning reads the disk and writes nothing.
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "journal/journal.h"
#include "store/store.h"
#include "survey/survey.h"

typedef struct {
    Context *ctx;
    Change change;
    List notes; // sentences for the user
    bool may_hard_link;
    bool needs_search_path; // the program finds the placed files only through LD_LIBRARY_PATH
} Plan;

// Each adds the step that gets `path` to that state, with the folders above it, or nothing if it is already so.
MUST_CHECK bool plan_stored_file(Plan *plan, const char *path, const PackageFile *file, bool in_own_folder);
MUST_CHECK bool plan_content(Plan *plan, const char *path, Bytes content);
MUST_CHECK bool plan_removal(Plan *plan, const char *path);
MUST_CHECK bool plan_setting(Plan *plan, const char *path, Node after);
// Moves a staged release into the store, or a stored one out.
MUST_CHECK bool plan_storing(Plan *plan, const Release *release);
MUST_CHECK bool plan_unstoring(Plan *plan, const Release *release);
// How many files the plan replaces or removes.
size_t plan_displaced_count(const Plan *plan);

// Fails when the release does not suit the target.
MUST_CHECK bool placement_check(Context *ctx, const Survey *survey, const Release *release, bool replace_bundled);
// The same check, and then the steps.
MUST_CHECK bool plan_placement(Plan *plan, const Survey *survey, const Release *release, bool replace_bundled);
// The CUDA that a cuDNN of that major has to be built for in this target; unknown when nothing says.
Version placement_cuda(const Survey *survey, int cudnn_major);

#endif
