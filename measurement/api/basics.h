/* What every layer needs and C lacks. */
#pragma once

#include <stdint.h>

#define LENGTH(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* 2^64 over the golden ratio. A product with it is a hash, whose high bits are the good ones. */
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* A signal's place in the kernel's masks. */
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
