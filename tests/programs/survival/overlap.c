#include <instr/user.h>

#define BEGIN(name) INSTR_USER_REGION_BY_NAME_BEGIN(name, INSTR_USER_REGION_TYPE_COMMON)
#define END(name) INSTR_USER_REGION_BY_NAME_END(name)

void forgetful(void)
{
    BEGIN("forgotten")
}

void after(void)
{
}

int main(void)
{
    for (int i = 0; i < 3; i++) {
        BEGIN("a") BEGIN("b") END("a") END("b") END("b") forgetful();
        after();
    }
}
