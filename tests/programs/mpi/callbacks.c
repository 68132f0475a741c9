/* Errors, attributes and operators, on two ranks. Rank 0 prints all that it sees of them. */
#include "expect.h"

static int rank;

static void show(const char *what, int code)
{
    int class;
    MPI_Error_class(code, &class);
    if (rank == 0)
        printf("%s: class %d\n", what, class);
}

void handle_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    show("handler", *code);
}

void errors(void)
{
    int data[4] = {0};
    MPI_Errhandler handler;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_create_errhandler(handle_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    show("rank", MPI_Send(data, 1, MPI_INT, 7, 0, MPI_COMM_WORLD));
    show("count", MPI_Isend(data, -1, MPI_INT, 0, 0, MPI_COMM_WORLD, requests));
    show("type", MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD));
    show("communicator", MPI_Recv(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL, MPI_STATUS_IGNORE));
    show("root", MPI_Bcast(data, 1, MPI_INT, 7, MPI_COMM_WORLD));
    show("barrier", MPI_Barrier(MPI_COMM_NULL));
    show("request", MPI_Wait(NULL, MPI_STATUS_IGNORE));
    if (rank == 1) {
        MPI_Ssend(data, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
        MPI_Ssend(data, 3, MPI_INT, 0, 2, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(&data[0], 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&data[1], 1, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[1]);
    show("truncated", MPI_Waitall(2, requests, statuses));
    show("first", statuses[0].MPI_ERROR);
    show("second", statuses[1].MPI_ERROR);
}

int copy_attribute(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *keep)
{
    (void)comm, (void)keyval, (void)state;
    *(void **)out = in;
    *keep = 1;
    show("copy", MPI_SUCCESS);
    return MPI_SUCCESS;
}

int delete_attribute(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)keyval, (void)value, (void)state;
    show(comm == MPI_COMM_SELF ? "delete on self" : "delete", MPI_Barrier(MPI_COMM_WORLD));
    return MPI_SUCCESS;
}

void attributes(void)
{
    int keyval;
    MPI_Comm twin;
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, &rank);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &twin);
    MPI_Comm_set_name(twin, "the twin");
    MPI_Barrier(twin);
    MPI_Comm_free(&twin);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval);
}

void multiply(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int size;
    MPI_Type_size(*type, &size);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] *= ((int *)in)[i];
}

int main(int argc, char **argv)
{
    MPI_Op product;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    errors();
    attributes();
    int factor = rank + 2;
    MPI_Op_create(multiply, 1, &product);
    MPI_Allreduce(MPI_IN_PLACE, &factor, 1, MPI_INT, product, MPI_COMM_WORLD);
    MPI_Op_free(&product);
    EXPECT(factor == 6);
    return MPI_Finalize();
}
