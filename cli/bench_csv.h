// bench --csv
#ifndef CLI_BENCH_CSV_H
#define CLI_BENCH_CSV_H

#include "output.h"

// Only the table goes to standard output.
void show_bench_csv(Value result);

#endif
