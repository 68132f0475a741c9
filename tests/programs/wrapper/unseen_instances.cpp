// Each template but Small has a small instance that main calls, and a large one that it does not call by name.
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

static volatile int sink;

template <int N> struct Small {
    void operator()(int) const
    {
        for (int i = 0; i < N; i++)
            sink = i;
    }
};
template <int N> struct Functor {
    void operator()(int) const
    {
        for (int i = 0; i < N; i++)
            sink = i;
    }
};
template <int N> struct Made {
    Made()
    {
        for (int i = 0; i < N; i++)
            sink = i;
    }
};
struct Base {
    virtual void run() = 0;
};
template <int N> struct Virtual : Base {
    void run() override
    {
        for (int i = 0; i < N; i++)
            sink = i;
    }
};
template <int N> struct Exported {
    void member()
    {
        for (int i = 0; i < N; i++)
            sink = i;
    }
};
template struct Exported<5000>;

template <int N> int initial()
{
    for (int i = 0; i < N; i++)
        sink = i;
    return 0;
}
int global = initial<5000>();

// Few elements, but long ones.
inline void fill_rows(std::array<std::vector<int>, 3> &rows, const std::vector<int> &row)
{
    std::fill(rows.begin(), rows.end(), row);
}

int main(int count, char **)
{
    constexpr int large = 5000;
    std::vector<int> row(count);
    std::array<std::vector<int>, 3> rows;
    fill_rows(rows, row);
    Small<3>()(0);
    Functor<3>()(0);
    std::for_each(row.begin(), row.end(), Functor<large>());
    Made<3>();
    std::make_unique<Made<large>>();
    Virtual<3>().run();
    Virtual<large> derived;
    Base *volatile base = &derived;
    base->run();
    Exported<3>().member();
    return initial<3>();
}
