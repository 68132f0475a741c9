// The C++ library's threads, together with OpenMP.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

static std::mutex mutex;
static std::condition_variable condition;
static int total;
static bool is_waiting, may_go;

__attribute__((noinline)) void add()
{
    std::lock_guard<std::mutex> guard(mutex);
    total++;
}

__attribute__((noinline)) void worker()
{
    {
        std::unique_lock<std::mutex> lock(mutex);
        is_waiting = true;
        while (!may_go)
            condition.wait(lock);
    }
#pragma omp parallel num_threads(2)
    add();
}

int main()
{
    std::thread thread(worker);
    while (!may_go) {
        std::this_thread::yield();
        std::lock_guard<std::mutex> guard(mutex);
        may_go = is_waiting;
    }
    condition.notify_one();
    thread.join();
    std::printf("%d\n", total);
}
