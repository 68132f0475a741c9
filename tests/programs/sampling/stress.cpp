// Threads that allocate, open and close a library, throw and fork, for so many seconds: stress LIBRARY SECONDS.
// Built with -DLIBRARY, it is that library.
#include <stdexcept>

#ifdef LIBRARY

extern "C" void fail(int depth)
{
    if (!depth)
        throw std::runtime_error("planned");
    fail(depth - 1);
    __asm__ volatile("");
}

#else

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <mutex>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static const char *library_path;

static void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "failed: %s\n", what);
        std::abort();
    }
}

static void allocate()
{
    void *volatile blocks[64];
    for (int i = 0; i < 64; i++)
        blocks[i] = std::malloc(16u << i % 15);
    for (void *block : blocks)
        std::free(block);
}

static void open_and_throw()
{
    void *library = dlopen(library_path, RTLD_NOW);
    require(library, "dlopen");
    bool caught = false;
    try {
        reinterpret_cast<void (*)(int)>(dlsym(library, "fail"))(8);
    } catch (const std::runtime_error &) {
        caught = true;
    }
    require(caught, "catch");
    dlclose(library);
    dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
}

static void fork_and_wait()
{
    pid_t child = fork();
    if (!child) {
        allocate();
        _exit(7);
    }
    int status;
    require(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7, "fork");
}

static void start_thread()
{
    static std::mutex mutex;
    std::thread([] {
        std::lock_guard<std::mutex> lock(mutex);
        allocate();
    }).join();
}

int main(int count, char **words)
{
    require(count == 3, "usage: stress LIBRARY SECONDS");
    library_path = words[1];
    auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(std::atof(words[2]));
    std::atomic<long> rounds{0};
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([&] {
            for (int round = 0; round < 100 || std::chrono::steady_clock::now() < end; round++, rounds++) {
                allocate();
                open_and_throw();
                if (round % 16 == 0)
                    fork_and_wait();
                if (round % 16 == 8)
                    start_thread();
            }
        });
    for (auto &thread : threads)
        thread.join();
    std::printf("%ld rounds\n", rounds.load());
}

#endif
