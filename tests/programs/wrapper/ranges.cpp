// An older libclang misreads a newer library's headers, and then drops such loops from its tree.
#include <cstdio>
#include <span>
#include <vector>

inline double over_vector(const std::vector<double> &values)
{
    double sum = 0;
    for (double value : values)
        sum += value;
    return sum;
}

inline double over_span(std::span<const double> values)
{
    double sum = 0;
    for (auto value : values)
        sum += value;
    return sum;
}

int main(int argc, char **)
{
    std::vector<double> values(100 * argc, 1);
    std::printf("%g\n", over_vector(values) + over_span(values));
}
