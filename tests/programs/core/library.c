static volatile int steps;

static void step(void)
{
    steps++;
}

int from_library(int times)
{
    for (int i = 0; i < times; i++)
        step();
    return steps;
}
