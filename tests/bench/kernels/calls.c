/* Shortest paths across a grid of random costs, with a binary heap: many calls of small C functions.
 * The argument is the number of grids. */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 200, CELLS = SIDE * SIDE, DIRECTIONS = 4, NOWHERE = -1 };

struct entry {
    int distance, cell;
};

static struct entry heap[DIRECTIONS * CELLS];
static int heap_size, costs[CELLS], distances[CELLS];

static inline bool is_nearer(int one, int other)
{
    return heap[one].distance < heap[other].distance;
}

static inline void swap(int one, int other)
{
    struct entry kept = heap[one];
    heap[one] = heap[other];
    heap[other] = kept;
}

void push(struct entry entry)
{
    int at = heap_size++;
    for (heap[at] = entry; at > 0 && is_nearer(at, (at - 1) / 2); at = (at - 1) / 2)
        swap(at, (at - 1) / 2);
}

struct entry pop(void)
{
    swap(0, --heap_size);
    for (int at = 0, child; (child = 2 * at + 1) < heap_size; at = child) {
        child += child + 1 < heap_size && is_nearer(child + 1, child);
        if (!is_nearer(child, at))
            break;
        swap(at, child);
    }
    return heap[heap_size];
}

static inline int neighbour(int cell, int direction)
{
    int row = cell / SIDE + (direction == 0) - (direction == 1);
    int column = cell % SIDE + (direction == 2) - (direction == 3);
    return row < 0 || row >= SIDE || column < 0 || column >= SIDE ? NOWHERE : row * SIDE + column;
}

void relax_around(struct entry from)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int cell = neighbour(from.cell, direction);
        if (cell != NOWHERE && from.distance + costs[cell] < distances[cell]) {
            distances[cell] = from.distance + costs[cell];
            push((struct entry){distances[cell], cell});
        }
    }
}

void search(unsigned seed)
{
    for (int cell = 0; cell < CELLS; cell++) {
        seed = seed * 1664525U + 1013904223U;
        costs[cell] = 1 + (int)(seed >> 24);
        distances[cell] = INT_MAX;
    }
    distances[0] = 0;
    for (push((struct entry){0, 0}); heap_size > 0;)
        relax_around(pop());
}

/* Every cell is exactly its own cost further than its nearest neighbour. */
bool is_optimal(void)
{
    for (int cell = 1; cell < CELLS; cell++) {
        int nearest = INT_MAX;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            int other = neighbour(cell, direction);
            if (other != NOWHERE && distances[other] < nearest)
                nearest = distances[other];
        }
        if (distances[cell] - costs[cell] != nearest)
            return false;
    }
    return true;
}

int main(int count, char **arguments)
{
    long grids = count == 2 ? strtol(arguments[1], NULL, 10) : 1, total = 0;
    for (long grid = 0; grid < grids; grid++) {
        search((unsigned)grid);
        if (!is_optimal())
            return EXIT_FAILURE;
        total += distances[CELLS - 1];
    }
    printf("%ld\n", total);
}
