// Indexes vectors for a fifth of a second, which libstdc++ checks if the build asks for that.
#include <cstdio>
#include <ctime>
#include <vector>

__attribute__((noinline)) void permute(std::vector<int> &out, const std::vector<int> &in, const std::vector<int> &order)
{
    for (std::size_t i = 1; i < order.size(); i++)
        out[order[i]] = in[order[i - 1]] + in[i];
}

int main()
{
    std::vector<int> out(2000), in(2000, 1), order(2000);
    for (std::size_t i = 0; i < order.size(); i++)
        order[i] = static_cast<int>(i * 7 % order.size());
    while (std::clock() < CLOCKS_PER_SEC / 4)
        for (int round = 0; round < 100; round++)
            permute(out, in, order);
    std::printf("%d\n", out[7]);
}
