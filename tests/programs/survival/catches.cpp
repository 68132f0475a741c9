// A C++ library for a C program.
static volatile int sink;

extern "C" __attribute__((noinline)) void fail()
{
    throw 1;
}

extern "C" __attribute__((noinline)) void recover()
{
    sink = 1;
}

extern "C" void run()
{
    try {
        fail();
    } catch (int) {
        recover();
    }
}
