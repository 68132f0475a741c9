// Bodies under gravity, written with accessors, templates and the standard library: layers that only inlining makes
// free. The argument is the number of steps.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

template <typename T, int N> class Vector
{
  public:
    T &operator[](int i)
    {
        return parts[i];
    }
    const T &operator[](int i) const
    {
        return parts[i];
    }

    Vector operator+(const Vector &other) const
    {
        Vector sum;
        for (int i = 0; i < N; i++)
            sum[i] = (*this)[i] + other[i];
        return sum;
    }

    Vector operator*(T factor) const
    {
        Vector product;
        std::transform(parts.begin(), parts.end(), product.parts.begin(), [=](T part) { return part * factor; });
        return product;
    }

    Vector operator-(const Vector &other) const
    {
        return *this + other * -1;
    }
    T square() const
    {
        return std::inner_product(parts.begin(), parts.end(), parts.begin(), T{});
    }

  private:
    std::array<T, N> parts{};
};

using Point = Vector<double, 3>;

class Bodies
{
  public:
    explicit Bodies(int count) : positions(count), velocities(count)
    {
    }
    int size() const
    {
        return static_cast<int>(positions.size());
    }
    Point &position(int body)
    {
        return positions[body];
    }
    Point &velocity(int body)
    {
        return velocities[body];
    }
    Point momentum() const
    {
        return std::accumulate(velocities.begin(), velocities.end(), Point{});
    }

  private:
    std::vector<Point> positions, velocities;
};

template <typename Law> Point force_on(Bodies &bodies, int body, Law law)
{
    Point force;
    for (int other = 0; other < bodies.size(); other++)
        force = force + law(bodies.position(other) - bodies.position(body));
    return force;
}

void advance(Bodies &bodies, double step)
{
    auto softened_gravity = [](const Point &apart) {
        double square = apart.square() + 0.01;
        return apart * (1 / (square * std::sqrt(square)));
    };
    for (int body = 0; body < bodies.size(); body++)
        bodies.velocity(body) = bodies.velocity(body) + force_on(bodies, body, softened_gravity) * step;
    for (int body = 0; body < bodies.size(); body++)
        bodies.position(body) = bodies.position(body) + bodies.velocity(body) * step;
}

int main(int count, char **arguments)
{
    long steps = count == 2 ? std::strtol(arguments[1], nullptr, 10) : 1;
    Bodies bodies(128);
    std::minstd_rand chance(static_cast<unsigned>(bodies.size()));
    for (int body = 0; body < bodies.size(); body++)
        for (int axis = 0; axis < 3; axis++)
            bodies.position(body)[axis] = std::generate_canonical<double, 30>(chance);
    for (long step = 0; step < steps; step++)
        advance(bodies, 1e-5);
    std::printf("%.6f\n", bodies.velocity(0).square());
    return bodies.momentum().square() < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
