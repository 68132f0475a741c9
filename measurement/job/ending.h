/* How a measured process ends: with its job inside MPI_Finalize, or alone at exit. */
#pragma once

/* Once measuring has started. */
void ending_prepare(void);
