// Functions whose names hold what means something in a filter file. Each is called 1,000 times.
static volatile int total;

struct Grid {
    __attribute__((noinline)) void operator[](const char *)
    {
        total = 1;
    }
    __attribute__((noinline)) void operator!()
    {
        total = 2;
    }
};

template <typename Value> __attribute__((noinline)) void scale(Value (&)[3])
{
    total = 3;
}

extern "C" __attribute__((noinline)) void INCLUDE()
{
    total = 4;
}

int main()
{
    Grid grid;
    unsigned values[3];
    for (int i = 0; i < 1000; i++) {
        grid["a"];
        !grid;
        scale(values);
        INCLUDE();
    }
}
