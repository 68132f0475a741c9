#pragma once

#define LENGTH(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))
