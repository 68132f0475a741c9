// A region that ends with its scope, also when an exception leaves it.
#include <instr/user.h>

static void risky(int attempt)
{
    INSTR_USER_REGION("attempt", INSTR_USER_REGION_TYPE_COMMON)
    INSTR_USER_REGION("inside", INSTR_USER_REGION_TYPE_COMMON)
    if (attempt % 2)
        throw attempt;
}

int main()
{
    for (int attempt = 0; attempt < 4; attempt++) {
        try {
            risky(attempt);
        } catch (int) {
            INSTR_USER_REGION("recover", INSTR_USER_REGION_TYPE_COMMON)
        }
    }
}
