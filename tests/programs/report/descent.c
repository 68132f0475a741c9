/* A recursion that is deeper than a profile keeps. */
__attribute__((noinline)) int descend(int levels)
{
    volatile int here = levels;
    return levels > 1 ? descend(levels - 1) + here : 0;
}

int main(void)
{
    return descend(23) == 0;
}
