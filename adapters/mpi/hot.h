/* Attributes for the path that every message takes. */
#pragma once

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define FLATTEN __attribute__((flatten))               /* takes in all that it calls and can see */
#define RARE __attribute__((cold))                     /* of what that path calls only now and then */
#define INTERNAL __attribute__((visibility("hidden"))) /* of variables, which then need no table to be found */
