#pragma once

void add(int n);
void after(void);
void kinds(int n);
void macros(int n);
int ways_out(int way);
void ways_in(int n);
void jumps_far(int n);
void recursive(int depth);

static int in_header(int n)
{
    int product = 1;
    while (n) /* visits: 1 */
        product *= n--;
    return product + __LINE__;
}

static const char *header_name(void)
{
    return __FILE__;
}
