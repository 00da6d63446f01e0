// The state of one fix, which its files share.
#ifndef OPS_FIXING_H
#define OPS_FIXING_H

#include "repair/repairs.h"
#include "workflow/downloading.h"

typedef struct {
    Operation *op;
    const Home *home;
    Network *network;
    Suppliers suppliers;
    List stored;
    Diagnosis diagnosis;
    Repairs repairs;
    List cudnn_offers; // for the cuDNN repairs that have no files, in their order
    List cuda_orders;
    bool has_started_downloading;
} Fix;

// Finds the downloads for what is not on this computer. What cannot be had becomes an obstacle.
MUST_CHECK bool fix_find_downloads(Fix *fix);
List fix_offers(const Fix *fix);
MUST_CHECK bool fix_download(Fix *fix);

#endif
