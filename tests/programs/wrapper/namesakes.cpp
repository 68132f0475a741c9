// Each short function has a namesake that takes a long, and has a loop.
static volatile long sink;
#define LOOP(n)                    \
    for (long i = 0; i < (n); i++) \
    sink = i

static inline int plain(int x)
{
    return x;
}
int plain(long n)
{
    LOOP(n);
    return 0;
}

static const int *pointer(const int *x)
{
    return x;
}
void pointer(long n)
{
    LOOP(n);
}

[[nodiscard]] inline const int &reference(const int &x) noexcept
{
    return x;
}
void reference(long n)
{
    LOOP(n);
}

template <class T> constexpr auto generic(T x, T) -> T
{
    return x;
}
template <> constexpr char generic<char>(char x, char)
{
    return x;
}
void generic(long n)
{
    LOOP(n);
}

static int (*odd(int))(long)
{
    return plain;
}
void odd(long n)
{
    LOOP(n);
}

#define DEFINE(name)       \
    static int name(int x) \
    {                      \
        return x;          \
    }
DEFINE(by_macro)
void by_macro(long n)
{
    LOOP(n);
}

template <class T> struct Box {
    explicit Box(int x) : value(x)
    {
    }
    explicit Box(long n) : value(0)
    {
        LOOP(n);
    }
    T get(int) const;
    void get(long n) const
    {
        LOOP(n);
    }
    T &operator[](int)
    {
        return value;
    }
    void operator[](long n)
    {
        LOOP(n);
    }
    friend T operator+(const Box &box, int)
    {
        return box.value;
    }
    friend void operator+(const Box &, long n)
    {
        LOOP(n);
    }
    T value;
};
template <class T> T Box<T>::get(int) const
{
    return value;
}

static int declared(int);
static int declared(int x)
{
    return x;
}
void declared(long n)
{
    LOOP(n);
}

int main(int count, char **)
{
    long n = count;
    Box<int> box(count), other(n);
    plain(n), pointer(n), reference(n), generic(n), odd(n), by_macro(n), other.get(n), other[n], other + n, declared(n);
    return plain(count) + *pointer(&count) + reference(count) + generic(count, 0) + generic('\1', 'a') + !odd(count) +
           by_macro(count) + box.get(0) + box[0] + (box + 0) + declared(count) - 10;
}
