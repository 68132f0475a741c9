// Names that need demangling, and that hold characters special to XML.
static volatile int sink;

namespace physics
{
template <typename T> struct Grid {
    Grid()
    {
        sink = 1;
    }
    bool operator<(const Grid &) const
    {
        return sink;
    }
    void relax(T *, int)
    {
        sink = 2;
    }
};
} // namespace physics

void solve(int)
{
    sink = 3;
}

void solve(double)
{
    sink = 4;
}

int main()
{
    physics::Grid<double> grid;
    for (int i = 0; i < 3; i++)
        grid.relax(nullptr, i);
    solve(1);
    solve(1.0);
    solve(2.0);
    return !grid.operator<(grid);
}
