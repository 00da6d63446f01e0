// From a diagnosis to the libraries that a target should be given, and where they can be had on this computer.
#ifndef REPAIR_REPAIRS_H
#define REPAIR_REPAIRS_H

#include "core/catalog/needs.h"
#include "diagnosis/rules/diagnose.h"
#include "places/plan/plan.h"

typedef struct {
    CudnnNeed need;
    const CudnnSet *set;
    const Prediction *run;
    const Copy *copy;       // on the disk, or else
    const Release *release; // stored or staged; with neither, it has to be downloaded
    Version version;        // of the release, or of the download
    bool outranks_bundled;
    // Outside Python: a toolkit, or the folders that the front library and the parts are looked for in.
    const Toolkit *toolkit;
    const char *front_folder, *parts_folder;
} CudnnRepair;

typedef struct {
    const char *name;
    Version cuda;
    bool optional;
    const char *unfit;      // the file that wins now, and will not do
    const char *path;       // on the disk, or else
    const Release *release; // stored or staged
    const char *folder;     // outside Python, where it is looked for; NULL when in no folder of the target's
} LibraryRepair;

typedef struct {
    const Survey *survey;
    Findings wording;
    List cudnn, libraries;
    List flattened;                // folders whose links have become files
    List link_paths, link_targets; // new links, and for each the file that it leads to
    List path_faults;
    List obstacles; // what the user has to do for the things that are not repaired
} Repairs;

// `stored` are the releases in the store.
Repairs repairs_find(const Survey *survey, const Diagnosis *diagnosis, List stored);
// Adds the CUDA libraries that the cuDNN repairs need, once their builds are known.
void repairs_add_libraries(Repairs *repairs, const Diagnosis *diagnosis, List stored);

void repairs_add_links(Repairs *repairs, const Diagnosis *diagnosis);
List repairs_describe(const Repairs *repairs);
MUST_CHECK bool repairs_plan(Plan *plan, const Repairs *repairs);

// The first folder of the target's own in which the load looks, or NULL.
const char *own_folder_searched(const Survey *survey, const Load *load);
// 2 inside the target, 1 elsewhere, and 0 for files that are cudnnctl's or another environment's.
int nearness_to_target(const Survey *survey, const char *path);

#endif
