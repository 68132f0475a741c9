// Each function's name says whether it should have hooks.
#include <algorithm>
#include <array>
#include <numeric>

static volatile int sink;

int kept_callee(int n)
{
    while (n-- > 0)
        sink = n;
    return n;
}

template <class T, int N> struct Vector {
    std::array<T, N> parts{};

    void short_counted(T x)
    {
        for (int i = 0; i < N; i++)
            parts[i] += x;
    }
    void short_range()
    {
        for (T &part : parts)
            part *= 2;
    }
    T short_product() const
    {
        return std::inner_product(parts.begin(), parts.end(), parts.begin(), T{});
    }
    void short_lambda(T x)
    {
        std::transform(parts.begin(), parts.end(), parts.begin(), [=](T part) { return part * x; });
    }
    void kept_in_one_instance()
    {
        for (int i = 0; i < N; i++)
            sink = parts[i];
    }
    T kept_long_algorithm() const
    {
        return std::accumulate(parts.begin(), parts.end(), T{});
    }
    void kept_run_time_bound(int n)
    {
        for (int i = 0; i < n * N; i++)
            sink = i;
    }
    void kept_slow_lambda()
    {
        std::for_each(parts.begin(), parts.end(), [](T part) { kept_callee(part); });
    }
};

template <int N> int short_free(const Vector<int, N> &vector)
{
    int sum = 0;
    for (int i = 0; i < N; i++)
        sum += vector.parts[i];
    return sum;
}

int main(int count, char **)
{
    Vector<int, 3> small;
    Vector<int, 1000> large;
    small.short_counted(count);
    small.short_range();
    small.short_lambda(count);
    small.kept_in_one_instance();
    large.kept_in_one_instance();
    small.kept_run_time_bound(count);
    small.kept_slow_lambda();
    return small.short_product() + large.kept_long_algorithm() + short_free(small) - 18;
}
