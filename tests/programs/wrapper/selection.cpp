// main calls each function twice. Their names say what selection is to make of them.
#include <cstdio>
#include <vector>

namespace mesh
{
class Domain
{
  public:
    double &short_at(int i)
    {
        return values[i];
    }
    int short_size() const
    {
        return values.size();
    }
    void kept_scale(double factor)
    {
        for (double &value : values)
            value *= factor;
    }

  private:
    std::vector<double> values = std::vector<double>(100, 1);
};

template <typename T> struct Box {
    T value;
    T short_get() const
    {
        return value;
    }
};

template <typename T> T short_larger(T a, T b)
{
    return a < b ? b : a;
}

template <typename Field> double kept_sum(Field &field)
{
    double sum = 0;
    for (int i = 0; i < field.short_size(); i++)
        sum += short_larger(field.short_at(i), 0.0);
    return sum;
}
} // namespace mesh

int main(int argc, char **)
{
    mesh::Domain domain;
    for (int i = 0; i < 2; i++) {
        double &(mesh::Domain::*accessor)(int) = &mesh::Domain::short_at;
        (domain.*accessor)(0) += 1;
        domain.kept_scale(mesh::Box<int>{argc + 1}.short_get());
        std::printf("%g\n", kept_sum(domain));
    }
}
