#include "page.h"
void write_page(const struct study *s, const char *f)
{
    (void)s;
    (void)f;
}
