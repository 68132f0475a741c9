#include "views.h"
#define LATER(name)                                                                         \
    void name##_view(const struct study *s, const struct view_options *o, struct tables *t) \
    {                                                                                       \
        (void)s;                                                                            \
        (void)o;                                                                            \
        (void)t;                                                                            \
    }
LATER(lines) LATER(io) LATER(memory)
