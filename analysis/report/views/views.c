#include "views.h"

const struct view views[VIEW_COUNT] = {
#define VIEW(name, description) {#name, description, name##_view},
#include "views.def"
};
