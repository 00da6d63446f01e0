// IEEE 754 half precision.
#ifndef VERIFY_GPU_HALF_H
#define VERIFY_GPU_HALF_H

#include <stdint.h>

// Rounds to the nearest, and ties to even.
uint16_t half_from_float(float value);
float float_from_half(uint16_t half);

#endif
