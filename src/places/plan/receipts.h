// Writing a receipt as a step of a plan.
#ifndef PLACES_PLAN_RECEIPTS_H
#define PLACES_PLAN_RECEIPTS_H

#include "places/plan/plan.h"

// Fails for a receipt that this cudnnctl would spoil by writing it.
MUST_CHECK bool check_receipt_format(Context *ctx, const Receipt *receipt);
// Writes it, or removes it when it lists nothing.
MUST_CHECK bool plan_receipt(Plan *plan, const Receipt *receipt);

#endif
