/* Found beside its source, though another of its name is on the include path. */

static int twice(int n)
{
    int in_header;
    for (unsigned i = 0; i < n; i++)
        n--;
    return 2 * n;
}
