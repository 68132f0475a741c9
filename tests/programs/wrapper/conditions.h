static void loop_in_header(int count)
{
    static volatile int total;
    for (int i = 0; i < count; i++)
        total += i;
}
