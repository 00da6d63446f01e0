// Writing a receipt as a step of a plan.
#ifndef PLAN_RECEIPTS_H
#define PLAN_RECEIPTS_H

#include "plan/plan.h"

// Fails for a receipt that this cudnnctl would spoil by writing it.
MUST_CHECK bool check_receipt_format(Context *ctx, const Receipt *receipt);
// Writes it, or removes it when it lists nothing.
MUST_CHECK bool plan_receipt(Plan *plan, const Receipt *receipt);

#endif
